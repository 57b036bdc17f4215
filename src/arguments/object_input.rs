//! The arguments `yaml` and `object`, in which manifests and patches give Kubernetes objects.

use anyhow::{Result, bail};
use kube_client::ObjectRef;
use kube_ops::Object;
use protocol::{At, Diagnostic, Model, Partial};
use serde_json::Value;

use super::Documents;

#[derive(Model)]
#[attribute(validate = Self::check)]
pub(crate) struct ObjectInput {
    /// YAML or JSON text. The plan hides it, and shows its changes in a preview.
    #[attribute(sensitive)]
    pub(crate) yaml: Option<Documents>,
    /// One object in HCL, in place of `yaml`. The plan prints it, so it cannot hold a Secret's data.
    object: Option<Value>,
}

impl ObjectInput {
    /// A Secret's data goes into `yaml`, since a plan would print it from `object`.
    pub(crate) fn of(object: Value) -> Result<Self> {
        let has_data = object.get("data").or(object.get("stringData")).is_some();
        Ok(if has_data && ObjectRef::of(&object).is("", "Secret") {
            Self {
                yaml: Some(go_yaml::to_string(&object).parse()?),
                object: None,
            }
        } else {
            Self {
                yaml: None,
                object: Some(object),
            }
        })
    }

    pub(crate) fn is_set(&self) -> bool {
        self.yaml.is_some() || self.object.is_some()
    }

    pub(crate) fn is_in_hcl(&self) -> bool {
        self.object.is_some()
    }

    pub(crate) fn objects(&self) -> Result<Vec<Object>> {
        match (&self.yaml, &self.object) {
            (Some(yaml), _) => yaml.objects().at(Self::YAML),
            (None, Some(object)) => Object::flatten(object.clone())
                .map_err(|error| Diagnostic::new("Invalid object").detail(error.to_string()))
                .at(Self::OBJECT),
            (None, None) => Ok(Vec::new()),
        }
    }

    /// Points an error about the objects at the argument that gave them.
    pub(crate) fn locate<T>(&self, result: Result<T>) -> Result<T> {
        if self.yaml.is_some() {
            result.at(Self::YAML)
        } else {
            result.at(Self::OBJECT)
        }
    }

    /// Whether exactly one source of objects is set, or may turn out to be. `is_other_set` tells of a
    /// third source, and is `None` while that is unknown.
    pub(crate) fn has_one_source(config: &Partial<Self>, is_other_set: Option<bool>) -> bool {
        let sources = [
            config.is_set(Self::YAML),
            config.is_set(Self::OBJECT),
            is_other_set,
        ];
        let given = sources
            .iter()
            .filter(|source| **source == Some(true))
            .count();
        given == 1 || given == 0 && sources.contains(&None)
    }

    /// The plan prints the known parts of an object even while others are unknown.
    pub(crate) fn validate(config: &Partial<Self>) -> Result<()> {
        let field = |name: &str| config.get(Self::OBJECT.key(name));
        let has_data = |name| {
            field(name).is_none_or(|data| data.as_object().is_some_and(|data| !data.is_empty()))
        };
        if field("kind").is_some_and(|kind| kind == "Secret")
            && (has_data("data") || has_data("stringData"))
        {
            bail!(printed_secret());
        }
        Ok(())
    }

    /// Finds the Secrets that `validate` cannot, which are those within a list.
    fn check(&self) -> Result<()> {
        let objects = self
            .object
            .clone()
            .and_then(|object| Object::flatten(object).ok());
        if objects
            .iter()
            .flatten()
            .any(|object| !object.secret_values().is_empty())
        {
            bail!(printed_secret());
        }
        Ok(())
    }
}

fn printed_secret() -> Diagnostic {
    Diagnostic::new("The plan would print a Secret's data")
        .detail("In a manifest, give the data in `secret_data` or `secret_data_wo`. Or write `yaml = yamlencode({ ... })`, which the plan hides.")
        .at(ObjectInput::OBJECT)
}

/// How the IDs of manifests and patches name an object.
pub(crate) fn object_id(object: &ObjectRef) -> String {
    let namespace = object.namespace.as_deref().unwrap_or_default();
    format!(
        "{}/{}/{namespace}/{}",
        object.api_version, object.kind, object.name
    )
}
