//! `windlass_namespaced_controller_resource`.

mod spec;
mod status;

use anyhow::{Context, Result, bail};
use kube_client::{LiveObject, ObjectRef, Session};
use kube_ops::{Condition, Declared, Error, Manager, Object, WaitFor};
use protocol::{Diagnostic, Model, Partial, Plan, Report};
use serde_json::Value;

use self::spec::Spec;
use self::status::Status;
use crate::arguments::{Metadata, TypedKind, read_part};
use crate::kinds::marks;
use crate::kinds::object_set::{Adopted, Component, Objects, Settings};
use crate::lifecycle::{Prior, nothing_to_import};
use crate::validated::FieldManager;

const KIND: TypedKind = TypedKind {
    api_version: "customize.core.cnrm.cloud.google.com/v1beta1",
    name: "NamespacedControllerResource",
};
const ONLY_NAME: &str = "cnrm-controller-manager";

/// Sets the CPU and memory of the Config Connector controller that serves one namespace, and waits
/// for the operator to accept them. The namespace needs a `ConfigConnectorContext`.
#[derive(Model)]
pub(crate) struct ControllerResource {
    /// The object's API version.
    #[attribute(default = "customize.core.cnrm.cloud.google.com/v1beta1")]
    api_version: ApiVersion,
    /// The object's kind.
    #[attribute(default = "NamespacedControllerResource")]
    kind: KindName,
    /// The object's metadata. Its name must be `cnrm-controller-manager`.
    metadata: Metadata,
    /// The sizes.
    spec: Spec,
    /// The name under which the object is applied.
    #[attribute(default = "windlass", validate = FieldManager::is_not_a_patch)]
    field_manager: FieldManager,
}

#[derive(Model)]
pub(crate) enum ApiVersion {
    #[attribute(rename = "customize.core.cnrm.cloud.google.com/v1beta1")]
    V1Beta1,
}

#[derive(Model)]
pub(crate) enum KindName {
    #[attribute(rename = "NamespacedControllerResource")]
    NamespacedControllerResource,
}

#[derive(Model, Default)]
pub(crate) struct Outputs {
    /// What the operator reports, once it has seen the object.
    status: Option<Status>,
}

impl Component for ControllerResource {
    const NAME: &'static str = "windlass_namespaced_controller_resource";
    const NOUN: &'static str = "Controller resource";

    type Outputs = Outputs;
    type Facts = ();

    fn id(&self) -> Result<String> {
        Ok(format!(
            "{}/{}",
            self.metadata.namespace, self.metadata.name
        ))
    }

    fn objects(&self, (): &()) -> Result<Vec<Object>> {
        Ok(vec![KIND.object(&self.metadata, &self.spec)?])
    }

    async fn outputs(&self, session: &Session, (): &()) -> Result<Outputs> {
        let live = session
            .get(&self.reference())
            .await?
            .map(LiveObject::into_json)
            .unwrap_or_default();
        Ok(Outputs {
            status: read_part(&live, "status")?,
        })
    }

    fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            field_manager: self.field_manager.to_string(),
            readiness: Some(WaitFor {
                kind: None,
                name: None,
                condition: Condition::Custom(|live| status::accepted(live.json())),
            }),
            ..Settings::default()
        })
    }

    async fn hint(&self, _: &Session, error: &Error) -> Option<String> {
        error.is_timeout().then(|| {
            format!(
                "The operator answers only in namespaced mode, and only if the namespace {} has a \
                 ConfigConnectorContext. Create one, or set wait = false.",
                self.metadata.namespace
            )
        })
    }

    fn validate(config: &Partial<Self>, report: &Report) -> Result<()> {
        let name = Self::METADATA.then(Metadata::NAME);
        if config
            .get(name.clone())
            .is_some_and(|name| *name != *ONLY_NAME)
        {
            let problem = Diagnostic::new(format!("The name must be {ONLY_NAME}"));
            bail!(
                problem
                    .detail(
                        "Each namespace has one controller, and the operator accepts no other name."
                    )
                    .at(name)
            );
        }
        let cautions = config
            .get(Self::SPEC)
            .map(|spec| spec.cautions(&Self::SPEC));
        cautions
            .into_iter()
            .flatten()
            .for_each(|caution| report.warn(caution));
        Ok(())
    }

    fn plan(
        _: &mut Plan<'_, Self, Outputs>,
        prior: Option<Prior<'_, Objects<Self>>>,
        report: &Report,
    ) -> Result<()> {
        if let Some(caution) =
            prior.and_then(|prior| prior.outputs.component.status.as_ref()?.caution())
        {
            report.warn(caution);
        }
        Ok(())
    }

    async fn import(session: &Session, id: &str) -> Result<Adopted<Self>> {
        let Some((namespace, ONLY_NAME)) = id.split_once('/') else {
            bail!("Invalid import ID\nWrite `NAMESPACE/{ONLY_NAME}`.");
        };
        let object = KIND.reference(namespace, ONLY_NAME);
        let live = session
            .get(&object)
            .await?
            .with_context(|| nothing_to_import(&object))?;
        let writers = Manager::all(&live)
            .filter(|manager| manager.subresource.is_none() && !manager.is_patch());
        let spec_path = "spec".parse()?;
        let managers: Vec<_> = writers
            .filter(|manager| manager.fields.owns(&spec_path, &live))
            .map(|manager| manager.name.to_owned())
            .collect();
        let authors: Vec<_> = managers.iter().map(String::as_str).collect();
        let declared = Declared::of(&live, &authors, &[marks::OWNER]).object;
        let mut live = live.into_json();
        spell_amounts(&mut live["spec"]);
        let mut spec: Spec = read_part(&live, "spec")?;
        spec.vertical_pod_autoscaler_mode
            .take_if(|mode| **mode == *"Disabled");
        let arguments = Self {
            api_version: ApiVersion::V1Beta1,
            kind: KindName::NamespacedControllerResource,
            metadata: read_part(&declared, "metadata")?,
            spec,
            field_manager: "windlass".parse()?,
        };
        Ok(Adopted::new(arguments, managers))
    }
}

impl ControllerResource {
    fn reference(&self) -> ObjectRef {
        KIND.reference(&self.metadata.namespace, &self.metadata.name)
    }
}

/// The API also takes whole numbers, and they are the only numbers in a spec.
fn spell_amounts(value: &mut Value) {
    match value {
        Value::Number(number) => *value = number.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(spell_amounts),
        Value::Object(fields) => fields.values_mut().for_each(spell_amounts),
        _ => {}
    }
}

#[cfg(test)]
mod tests;
