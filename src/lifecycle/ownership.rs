//! Tells one instance of a resource from every other, whatever their arguments are.

use anyhow::{Result, anyhow};

use super::Context;
use super::context::Operation;

const FINISHED: &str = "A create never takes over what another create has finished, since destroying \
    either would then delete it. The likely causes are create_before_destroy, which Terraform also \
    inherits from dependent resources; an address that was renamed without a moved block; a second \
    state; and a run that was killed before it saved its state.";
const MOVING: &str = "If it is moving here from another resource, a second apply will do, once the \
    other has let go of it.";

/// Makes the token of a new instance. Whatever the instance writes to the cluster carries it.
pub(super) fn new_token() -> Result<String> {
    let mut random = [0; 12];
    aws_lc_rs::rand::fill(&mut random)
        .map_err(|_| anyhow!("The system gave no random bytes for the resource's token"))?;
    Ok(hex::encode(random))
}

impl Context {
    /// Whether the token is a random one. Those of version 0.1.0 have slashes, and an import shared them with the
    /// earlier owner.
    pub(crate) fn has_unique_token(&self) -> bool {
        self.token().is_some_and(|token| !token.contains('/'))
    }

    /// What to do after meeting something that another resource or tool owns. A create is told to
    /// import it by `import_id`, if the resource's type has an import.
    pub(crate) fn advice_on_taken(&self, import_id: Option<&str>) -> String {
        if self.operation != Operation::Create {
            return format!(
                "{MOVING} Two resources that swap objects need take_ownership for one apply."
            );
        }
        let Some(id) = import_id else {
            return format!("{FINISHED} {MOVING}");
        };
        format!(
            "{FINISHED} {MOVING}\n\n\
             If nothing else is to manage it, import it, with this resource's name in place of NAME:\n\n  \
             import {{\n    to = {}.NAME\n    id = {id:?}\n  }}",
            self.type_name
        )
    }
}
