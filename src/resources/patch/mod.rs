//! `windlass_patch`.

mod moved;

use anyhow::{Result, bail, ensure};
use kube_client::ObjectRef;
use kube_ops::Object;
use protocol::{Model, Moved, Partial};
use serde_json::Value;

use crate::arguments::{ObjectInput, object_id};
use crate::kinds::field_patch::Fields;

/// Holds some fields of an object that something else owns, by server-side apply. It waits for its
/// target and never creates it, and by default a destroy puts back what was there before.
///
/// Give one object with the target's `apiVersion`, `kind`, name and namespace, and the fields to hold.
#[derive(Model)]
pub(crate) struct AnyFields {
    #[attribute(flatten)]
    input: ObjectInput,
}

impl Fields for AnyFields {
    const NAME: &'static str = "windlass_patch";

    type Observed = ();

    fn object(&self) -> Result<Object> {
        self.input.locate(only(self.input.objects()?))
    }

    fn validate(config: &Partial<Self>) -> Result<()> {
        let input = config.part(Self::INPUT);
        ensure!(
            ObjectInput::has_one_source(&input, Some(false)),
            "It is not clear what to patch\nSet exactly one of `yaml` and `object`."
        );
        ObjectInput::validate(&input)
    }

    fn id(target: &ObjectRef, manager: &str) -> String {
        format!("{}/{manager}", object_id(target))
    }

    fn parse_id(id: &str) -> Result<(ObjectRef, &str)> {
        let [manager, name, namespace, kind, api_version] =
            id.rsplitn(5, '/').collect::<Vec<_>>()[..]
        else {
            bail!(
                "Invalid import ID\nWrite `apiVersion/kind/namespace/name/manager`, such as \
                 `apps/v1/Deployment/kube-system/coredns/windlass-patch-1a2b3c4d`. Leave the namespace \
                 of a cluster-scoped object empty."
            );
        };
        Ok((
            ObjectRef::new(api_version, kind, Some(namespace), name),
            manager,
        ))
    }

    fn move_from(source: &Moved) -> Result<Option<(Value, &str)>> {
        moved::patch_of(source)
    }

    fn from_object(object: Value) -> Result<Self> {
        Ok(Self {
            input: ObjectInput::of(object)?,
        })
    }
}

fn only(objects: Vec<Object>) -> Result<Object> {
    let count = objects.len();
    let Ok([object]) = <[Object; 1]>::try_from(objects) else {
        bail!("The patch has {count} objects\nA patch has one target. Use a resource for each.");
    };
    let value = object.value();
    ensure!(
        *value != object.reference().skeleton(),
        "The patch holds no field\nAdd the fields to set beside the target's identity."
    );
    ensure!(
        value.get("status").is_none(),
        "A patch cannot hold `status`\nThe object's controller writes it. Remove it."
    );
    let assigned = ["uid", "resourceVersion", "generation", "managedFields"];
    if let Some(field) = assigned
        .into_iter()
        .find(|field| value["metadata"].get(field).is_some())
    {
        bail!("A patch cannot hold `metadata.{field}`\nThe server sets it. Remove it.");
    }
    Ok(object)
}
