//! Holds some fields of an object that is someone else's, and gives them back.
//!
//! Every write names the target's UID and the version that was read, so a patch never creates its
//! target, and what it remembers of overwritten values is what it really overwrote.

mod error;
mod hold;
mod ownership;
mod place;
mod release;
mod take;

use serde_json::{Value, json};

pub use error::PatchError;
pub use hold::Hold;
pub use take::Taken;

use crate::{Object, ObjectRef, Owner, PATCH_MANAGER_PREFIX, Patch, Session, set::payload};

/// Fields to hold on an existing object.
#[derive(Clone, Debug)]
pub struct FieldPatch {
    /// The target's identity, and the fields.
    pub object: Object,
    /// What follows `windlass-patch-` in the manager's name. Without it, the present manager stays, or one is derived from the names of the fields.
    pub manager: Option<String>,
    /// Whether to take fields to which other managers have given other values.
    pub force: bool,
    /// What becomes of a field that leaves the patch.
    pub parting: Parting,
}

impl FieldPatch {
    fn body(&self) -> Value {
        payload(&self.object, &self.object.reference(), &Owner::default())
    }
}

/// How a patch lets go of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parting {
    /// An added field goes. An overwritten one gets its earlier value and owners back.
    Restore,
    /// The field goes, unless another manager holds it too.
    Release,
    /// The field keeps its value.
    Keep,
}

/// Releases and manifests know a patch's manager by its prefix, and leave its fields alone.
fn qualified(name: &str) -> String {
    if name.starts_with(PATCH_MANAGER_PREFIX) {
        name.to_owned()
    } else {
        format!("{PATCH_MANAGER_PREFIX}-{name}")
    }
}

impl Session {
    /// Applies `body` to exactly the version `live` of its target.
    async fn apply_over(
        &self,
        live: &Value,
        mut body: Value,
        write: Write<'_>,
    ) -> Result<Value, PatchError> {
        let target = ObjectRef::of(&body);
        for guard in ["uid", "resourceVersion"] {
            body["metadata"][guard] = live["metadata"][guard].clone();
        }
        let patch = Patch::apply(body, write.manager)
            .force(write.force)
            .dry_run(write.dry_run);
        self.patch(&target, &patch)
            .await
            .map_err(|error| PatchError::explain(error, &target))
    }

    /// Replaces the record of who holds what, and merges `metadata` in with it.
    async fn reassign(
        &self,
        live: &Value,
        mut managers: Vec<Value>,
        mut metadata: Value,
    ) -> Result<Value, PatchError> {
        if managers.is_empty() {
            // The server takes an empty list for "no change".
            managers.push(json!({}));
        }
        metadata["managedFields"] = managers.into();
        metadata["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        Ok(self
            .patch(
                &ObjectRef::of(live),
                &Patch::merge(json!({ "metadata": metadata })),
            )
            .await?)
    }
}

#[derive(Clone, Copy)]
struct Write<'a> {
    manager: &'a str,
    force: bool,
    dry_run: bool,
}
