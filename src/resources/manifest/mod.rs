//! `windlass_manifest`.

mod adopt;
mod documents;

use anyhow::{Result, bail, ensure};
use kube_ops::{DEFAULT_NAMESPACE, Object, ObjectRef, ObjectSet, Owner, Session, WaitFor};
use protocol::{At, Diagnostic, Model, Moved, Partial, Report};
use serde_json::Value;

use crate::arguments::Expectation;
use crate::kinds::object_set::{Adopted, Component};
use crate::validated::{DnsLabel, FieldManager};
use documents::Documents;

/// Applies any Kubernetes objects, from one to a project's whole install file. A CRD and its objects,
/// or a namespace and its contents, can be given together, and the plan needs no cluster.
#[derive(Model)]
#[attribute(validate = Self::check)]
pub(crate) struct Manifest {
    /// Any number of YAML or JSON documents. An object that leaves them is deleted, if it is still ours.
    /// The plan hides this text, and shows its changes in a preview.
    #[attribute(sensitive)]
    yaml: Option<Documents>,
    /// One object in HCL, in place of `yaml`. The plan prints it, so it cannot hold a Secret's data.
    object: Option<Value>,
    /// Like `yaml`, but never stored in state or in a plan. Drift then sees only missing objects.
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
    type Facts = ();

    fn id(&self) -> Result<String> {
        let (objects, references) = (self.objects(&())?, self.references()?);
        let (Some(object), [first, rest @ ..]) = (objects.first(), &references[..]) else {
            bail!("The manifest has no objects");
        };
        // A custom kind may belong to the whole cluster, so a namespace that nobody named would be a guess.
        let is_guess = !first.is_built_in()
            && object.namespace().is_none()
            && self.namespace() == DEFAULT_NAMESPACE;
        let id = adopt::id_of(&ObjectRef {
            namespace: first.namespace.clone().filter(|_| !is_guess),
            ..first.clone()
        });
        Ok(match rest.len() {
            0 => id,
            more => format!("{id}+{more}"),
        })
    }

    fn objects(&self, (): &()) -> Result<Vec<Object>> {
        match (&self.yaml, &self.yaml_wo, &self.object) {
            (Some(yaml), ..) => yaml.objects().at(Self::YAML),
            (_, Some(yaml), _) => yaml.objects().at(Self::YAML_WO),
            (.., Some(object)) => Object::flatten(object.clone()).map_err(|error| {
                Diagnostic::new("Invalid object")
                    .detail(error.to_string())
                    .at(Self::OBJECT)
                    .into()
            }),
            // Stored arguments lack the write-only one.
            (None, None, None) => Ok(Vec::new()),
        }
    }

    fn namespace(&self) -> &str {
        &self.namespace
    }

    fn field_manager(&self) -> &str {
        &self.field_manager
    }

    fn conditions(&self, _wait: bool) -> Vec<WaitFor> {
        self.wait_for
            .iter()
            .filter_map(|awaited| awaited.condition().ok())
            .collect()
    }

    fn is_write_only(&self) -> bool {
        self.yaml_wo_version.is_some()
    }

    fn keeps_objects_of(&self, prior: &Self) -> bool {
        self.is_write_only()
            && self.yaml_wo_version == prior.yaml_wo_version
            && self.namespace == prior.namespace
    }

    fn validate(config: &Partial<Self>, _report: &Report) -> Result<()> {
        let write_only = config.is_set(Self::YAML_WO);
        let sources = [
            config.is_set(Self::YAML),
            config.is_set(Self::OBJECT),
            write_only,
        ];
        let given = sources
            .iter()
            .filter(|source| **source == Some(true))
            .count();
        ensure!(
            given == 1 || given == 0 && sources.contains(&None),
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
        // The plan prints the known parts of an object even while others are unknown.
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

    async fn import(session: &Session, id: &str) -> Result<Adopted<Self>> {
        adopt::import(session, id).await
    }

    fn move_from(source: &Moved, report: &Report) -> Result<Option<Adopted<Self>>> {
        adopt::move_from(source, report)
    }
}

impl Manifest {
    fn references(&self) -> Result<Vec<ObjectRef>> {
        let set = ObjectSet {
            objects: self.objects(&())?,
            namespace: self.namespace.to_string(),
            owner: Owner::default(),
        };
        Ok(set.references())
    }

    fn check(&self) -> Result<()> {
        let references = self.references()?;
        // More often a failed export than a wish to delete every object.
        ensure!(
            !references.is_empty()
                || self.yaml.is_none() && self.yaml_wo.is_none() && self.object.is_none(),
            "The manifest has no objects\nCheck where its text comes from. To have none, set `count = 0`."
        );
        for (text, field) in [(&self.yaml, Self::YAML), (&self.yaml_wo, Self::YAML_WO)] {
            text.as_ref()
                .map(|text| text.check_distinct(&references))
                .transpose()
                .at(field)?;
        }
        if self.object.is_some()
            && self
                .objects(&())?
                .iter()
                .any(|object| !object.secret_values().is_empty())
        {
            bail!(printed_secret());
        }
        // Stored arguments lack write-only objects.
        for (index, awaited) in self
            .wait_for
            .iter()
            .enumerate()
            .filter(|_| !references.is_empty())
        {
            awaited.check(&references).at(Self::WAIT_FOR.index(index))?;
        }
        Ok(())
    }
}

impl Awaited {
    fn condition(&self) -> Result<WaitFor> {
        Ok(WaitFor {
            kind: self.kind.clone(),
            name: self.name.clone(),
            test: self.expectation.test()?,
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

fn printed_secret() -> Diagnostic {
    Diagnostic::new("The plan would print a Secret's data")
        .detail("Write `yaml = yamlencode({ ... })`, which the plan hides, or use `yaml_wo`, which is not stored either.")
        .at(Manifest::OBJECT)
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
