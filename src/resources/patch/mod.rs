//! `windlass_patch`.

use anyhow::{Result, bail, ensure};
use kube_ops::{Object, ObjectRef};
use protocol::{At, Diagnostic, Model, Partial};
use serde_json::Value;

use crate::kinds::field_patch::Fields;

/// Holds some fields of an object that something else owns, by server-side apply. It waits for its
/// target and never creates it, and by default a destroy puts back what was there before.
#[derive(Model)]
pub(crate) struct AnyObject {
    /// One YAML document with the target's `apiVersion`, `kind`, name and namespace, and the fields to hold.
    #[attribute(sensitive)]
    yaml: Option<String>,
    /// The same as an HCL object, in place of `yaml`. The plan prints it, so it cannot hold a Secret's data.
    object: Option<Value>,
}

const ONE_SOURCE: &str = "It is not clear what to patch\nSet exactly one of `yaml` and `object`.";

impl Fields for AnyObject {
    const NAME: &'static str = "windlass_patch";

    type Observed = ();

    fn object(&self) -> Result<Object> {
        match (&self.yaml, &self.object) {
            (Some(yaml), None) => kube_ops::parse_objects(yaml)
                .map_err(Into::into)
                .and_then(only)
                .at(Self::YAML),
            (None, Some(object)) => Object::flatten(object.clone())
                .map_err(Into::into)
                .and_then(only)
                .at(Self::OBJECT),
            _ => bail!(ONE_SOURCE),
        }
    }

    fn validate(config: &Partial<Self>) -> Result<()> {
        let given = config.is_set(Self::YAML).zip(config.is_set(Self::OBJECT));
        ensure!(
            given.is_none_or(|(yaml, object)| yaml != object),
            ONE_SOURCE
        );
        let has = |field| config.is_set(Self::OBJECT.key(field)) != Some(false);
        if config
            .get(Self::OBJECT.key("kind"))
            .is_some_and(|kind| kind == "Secret")
            && (has("data") || has("stringData"))
        {
            let remedy = "Write `yaml = yamlencode({ ... })`, which the plan hides.";
            bail!(
                Diagnostic::new("The plan would print a Secret's data")
                    .detail(remedy)
                    .at(Self::OBJECT)
            );
        }
        Ok(())
    }

    fn id(target: &ObjectRef, manager: &str) -> String {
        let ObjectRef {
            api_version,
            kind,
            namespace,
            name,
        } = target;
        format!(
            "{api_version}/{kind}/{}/{name}/{manager}",
            namespace.as_deref().unwrap_or_default()
        )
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

    /// A plan would print a Secret's data if it were in `object`.
    fn recover(object: Value) -> Result<Self> {
        Ok(if ObjectRef::of(&object).is("", "Secret") {
            Self {
                yaml: Some(go_yaml::to_string(&object)),
                object: None,
            }
        } else {
            Self {
                yaml: None,
                object: Some(object),
            }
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
