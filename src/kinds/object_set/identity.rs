//! What a component is called, and how its objects are known as its own.

use anyhow::Result;
use kube_ops::{Object, Owner, Session};
use protocol::Model;
use serde_json::{Value, json};

use super::{Component, failure};

#[derive(Model, Clone)]
pub(crate) struct Identity {
    /// The name by which warnings and errors call the resource.
    #[attribute(stable)]
    id: String,
    /// The value of the annotation `windlass.dev/owner`, which marks the resource's objects as its own.
    #[attribute(stable)]
    pub(super) owner: String,
}

impl Identity {
    /// A killed create stores nothing, so the mark follows from the arguments: the same ones find their
    /// objects again, and other ones do not take them silently. Anyone may read it, so no secret goes in.
    pub(super) fn of<C: Component>(component: &C) -> Result<Self> {
        let public = |object: &Object| -> Value {
            if component.is_write_only() || object.kind() == "Secret" {
                json!(object.reference())
            } else {
                object.value().clone()
            }
        };
        let objects = component.objects(&C::Facts::default())?;
        let content = json!([
            component.namespace(),
            objects.iter().map(public).collect::<Vec<_>>()
        ]);
        let id = component.id()?;
        let owner = format!("{}/{id}/{:.12}", C::NAME, kube_ops::digest(&content));
        Ok(Self { id, owner })
    }

    /// Keeps the mark that imported objects got from an earlier resource of this type.
    pub(super) async fn inherit<C: Component>(
        &mut self,
        session: &Session,
        objects: &[Object],
    ) -> Result<()> {
        for object in objects {
            let live = session.glance(&object.reference()).await;
            if let Some(live) = live.map_err(|error| failure(self.subject::<C>(), &error))? {
                let mark = Owner::windlass_id(&live)
                    .filter(|mark| mark.split('/').next() == Some(C::NAME));
                if let Some(mark) = mark {
                    mark.clone_into(&mut self.owner);
                }
                break;
            }
        }
        Ok(())
    }

    pub(super) fn subject<C: Component>(&self) -> String {
        format!("{} {}", C::NOUN, self.id)
    }
}
