//! `windlass_manifest`.

mod import;
mod inherited;
mod secret_data;
mod typed;

use anyhow::{Result, bail, ensure};
use kube_client::{DEFAULT_NAMESPACE, ObjectRef, Session};
use kube_ops::{Object, WaitFor};
use protocol::{At, Diagnostic, Model, Moved, Partial, Plan, Report};
use serde_json::Value;

use self::inherited::Inherited;
use self::secret_data::SecretData;
use crate::arguments::{Documents, Expectation, ObjectInput, object_id};
use crate::kinds::object_set::{Adopted, Component, Objects, Settings};
use crate::lifecycle::Prior;
use crate::validated::{DnsLabel, FieldManager};

/// Applies any Kubernetes objects, from one to a project's whole install file. A CRD and its objects,
/// or a namespace and its contents, can be given together, and the plan needs no cluster.
///
/// `yaml` takes any number of documents. An object that leaves them is deleted, unless it holds data or has
/// the annotation `helm.sh/resource-policy: keep`.
#[derive(Model)]
#[attribute(validate = Self::check)]
pub(crate) struct Manifest {
    #[attribute(flatten)]
    input: ObjectInput,
    #[attribute(flatten)]
    secret: SecretData,
    /// Like `yaml`, but never stored in state or in a plan. Drift then sees which fields someone else
    /// has taken, and a repair sends those objects again.
    #[attribute(write_only)]
    yaml_wo: Option<Documents>,
    /// Change it to send `yaml_wo` again. Required with `yaml_wo`.
    yaml_wo_version: Option<u64>,
    /// The namespace of the objects that need one and name none.
    #[attribute(default = "default")]
    namespace: DnsLabel,
    /// Conditions or field values that an apply waits for, whatever `wait` is. For a custom resource they
    /// replace the usual test of readiness.
    #[attribute(optional)]
    wait_for: Vec<Awaited>,
    /// The name under which server-side apply records the fields.
    #[attribute(default = "windlass", validate = FieldManager::is_not_a_patch)]
    field_manager: FieldManager,
}

#[derive(Model)]
struct Awaited {
    /// The kind of the objects to wait for. With several objects, give this, `name` or both.
    kind: Option<String>,
    /// The name of the objects to wait for.
    name: Option<String>,
    #[attribute(flatten)]
    expectation: Expectation,
}

impl Component for Manifest {
    const NAME: &'static str = "windlass_manifest";
    const NOUN: &'static str = "Manifest";

    type Outputs = ();
    type Facts = Inherited;

    fn id(&self) -> Result<String> {
        let (objects, references) = (self.declared()?, self.references()?);
        let (Some(object), [first, rest @ ..]) = (objects.first(), &references[..]) else {
            bail!("The manifest has no objects");
        };
        // A custom kind may belong to the whole cluster, so a namespace that nobody named would be a guess.
        let is_guess = !first.is_built_in()
            && object.namespace().is_none()
            && *self.namespace == *DEFAULT_NAMESPACE;
        let id = object_id(&ObjectRef {
            namespace: first.namespace.clone().filter(|_| !is_guess),
            ..first.clone()
        });
        Ok(match rest.len() {
            0 => id,
            more => format!("{id}+{more}"),
        })
    }

    fn objects(&self, inherited: &Inherited) -> Result<Vec<Object>> {
        let complete = |object| {
            let object = inherited.complete(self.secret.add_to(object)?)?;
            if self.input.is_in_hcl() {
                without_nulls(object)
            } else {
                Ok(object)
            }
        };
        if !self.has_source() {
            let imported = inherited.imported().iter();
            return imported
                .map(|object| Ok(Object::new(object.clone())?))
                .collect();
        }
        self.declared()?.into_iter().map(complete).collect()
    }

    fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            namespace: self.namespace.to_string(),
            field_manager: self.field_manager.to_string(),
            write_only_version: self.yaml_wo_version.or(self.secret.secret_data_wo_version),
            write_only_secret: match self.secret.secret_data_wo_version {
                Some(_) => self.declared()?.pop(),
                None => None,
            },
            wait_for: self
                .wait_for
                .iter()
                .map(Awaited::condition)
                .collect::<Result<_>>()?,
            ..Settings::default()
        })
    }

    fn validate(config: &Partial<Self>, _report: &Report) -> Result<()> {
        let (input, write_only) = (config.part(Self::INPUT), config.is_set(Self::YAML_WO));
        ensure!(
            ObjectInput::has_one_source(&input, write_only),
            "It is not clear what to apply\nSet exactly one of `yaml`, `object` and `yaml_wo`."
        );
        if write_only
            .zip(config.is_set(Self::YAML_WO_VERSION))
            .is_some_and(|(text, version)| text != version)
        {
            bail!(
                Diagnostic::new("`yaml_wo` and `yaml_wo_version` go together")
                    .detail("Set both or neither. A write-only text is sent again only when its version changes.")
                    .at(Self::YAML_WO_VERSION)
            );
        }
        SecretData::validate(&config.part(Self::SECRET))?;
        ObjectInput::validate(&input)
    }

    /// Validation sees the configuration as written, and only the plan sees what `ignore_changes` leaves of it.
    fn plan(
        plan: &mut Plan<'_, Self, ()>,
        prior: Option<Prior<'_, Objects<Self>>>,
        _report: &Report,
    ) -> Result<()> {
        let has_fallback = prior.is_some_and(|prior| !prior.private.facts.imported().is_empty());
        ensure!(
            has_fallback || plan.config().known().is_none_or(Self::has_source),
            "The manifest has no objects\n`ignore_changes` holds back the argument that gives them, and the state has \
             them in another. List both `yaml` and `object` there, or neither."
        );
        Ok(())
    }

    fn import_id(&self, existing: &[&ObjectRef]) -> Result<String> {
        let ids: Vec<_> = existing.iter().copied().map(object_id).collect();
        Ok(ids.join(","))
    }

    async fn import(session: &Session, id: &str) -> Result<Adopted<Self>> {
        import::import(session, id).await
    }

    fn move_from(source: &Moved, report: &Report) -> Result<Option<Adopted<Self>>> {
        import::move_from(source, report)
    }
}

impl Manifest {
    /// Stored arguments lack `yaml_wo`, but have its version.
    fn has_source(&self) -> bool {
        self.input.is_set() || self.yaml_wo.is_some() || self.yaml_wo_version.is_some()
    }

    /// The objects as the arguments give them, without the data that is given beside a Secret.
    fn declared(&self) -> Result<Vec<Object>> {
        match &self.yaml_wo {
            Some(yaml) => yaml.objects().at(Self::YAML_WO),
            // Stored arguments lack the write-only one, and then give no objects.
            None => self.input.objects(),
        }
    }

    fn references(&self) -> Result<Vec<ObjectRef>> {
        Ok(kube_ops::references(&self.declared()?, &self.namespace))
    }

    fn check(&self) -> Result<()> {
        if self.yaml_wo.is_none() && !self.input.is_set() {
            return Ok(());
        }
        let references = self.references()?;
        // An empty text is more often a failed export than a wish to delete every object.
        ensure!(
            !references.is_empty(),
            "The manifest has no objects\nCheck where its text comes from. To have none, set `count = 0`."
        );
        ensure!(
            !self.secret.is_set()
                || self.input.is_in_hcl()
                    && matches!(&references[..], [only] if only.is("", "Secret")),
            "There is no Secret for the data\nThe `secret_data` arguments need one Secret in `object`."
        );
        if let Some(yaml) = &self.yaml_wo {
            yaml.check_distinct(&references).at(Self::YAML_WO)?;
        } else if let Some(yaml) = &self.input.yaml {
            yaml.check_distinct(&references).at(ObjectInput::YAML)?;
        }
        for (index, awaited) in self.wait_for.iter().enumerate() {
            awaited.check(&references).at(Self::WAIT_FOR.index(index))?;
        }
        Ok(())
    }
}

/// In HCL a null means that a field is not set, while the API server would store a null label or key as an empty one.
/// A custom resource and a workload keep their nulls, which can have a meaning there.
fn without_nulls(object: Object) -> Result<Object> {
    fn strip(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|_, value| !value.is_null());
                fields.values_mut().for_each(strip);
            }
            Value::Array(items) => items.iter_mut().for_each(strip),
            _ => {}
        }
    }
    let reference = object.reference();
    if !reference.is_built_in() || reference.is_crd() || reference.runs_pods() {
        return Ok(object);
    }
    let mut value = object.into_value();
    strip(&mut value);
    Ok(Object::new(value)?)
}

impl Awaited {
    fn condition(&self) -> Result<WaitFor> {
        Ok(WaitFor {
            kind: self.kind.clone(),
            name: self.name.clone(),
            condition: self.expectation.to_condition()?,
        })
    }

    fn check(&self, objects: &[ObjectRef]) -> Result<()> {
        let condition = self.condition()?;
        ensure!(
            objects.len() == 1 || self.kind.is_some() || self.name.is_some(),
            "It is not clear which object to wait for\nThe manifest has several. Set `kind`, `name` or both."
        );
        ensure!(
            objects.iter().any(|object| condition.concerns(object)),
            "There is no such object to wait for\nCheck `kind` and `name` against the manifest."
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use protocol::Object as _;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_id_guesses_no_namespace_for_a_custom_kind() {
        let id = |api_version, kind, namespace| {
            let object =
                json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}});
            let manifest = Manifest::from_json(json!({"object": object, "namespace": namespace}));
            manifest.unwrap().id().unwrap()
        };
        assert_eq!(id("x.io/v1", "Issuer", "default"), "x.io/v1/Issuer//a");
        assert_eq!(id("x.io/v1", "Issuer", "shop"), "x.io/v1/Issuer/shop/a");
        assert_eq!(id("v1", "Service", "default"), "v1/Service/default/a");
    }
}
