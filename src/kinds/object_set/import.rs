//! Takes over objects that exist already.

use anyhow::Result;
use protocol::Object;
use serde_json::json;

use super::{Adopted, Component, Facts, Objects, Outputs, Private};
use crate::arguments::ApplyOptions;
use crate::lifecycle::{Context, Imported};

pub(super) async fn import<C: Component>(
    context: &Context,
    id: &str,
) -> Result<Imported<Objects<C>>> {
    let session = context.session()?;
    let mut imported = adopt(C::import(&session, id).await?)?;
    let component = &imported.arguments.component;
    imported.private.facts.gather(component, &session).await?;
    Ok(imported)
}

pub(super) fn adopt<C: Component>(adopted: Adopted<C>) -> Result<Imported<Objects<C>>> {
    Ok(Imported {
        outputs: Outputs::new(&adopted.arguments)?,
        arguments: Objects {
            component: adopted.arguments,
            options: ApplyOptions::from_json(json!({}))?,
        },
        private: Private {
            predecessors: adopted.managers,
            unread_secrets: adopted.unread_secrets,
            facts: adopted.facts,
            is_outline: adopted.is_outline,
            ..Private::default()
        },
        needs_apply: true,
        timeout: None,
    })
}
