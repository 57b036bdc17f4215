//! `windlass_certificate_patch`.

mod generated;
mod keystores;
mod metadata;
mod names;
mod rules;
mod spec;
mod status;
#[cfg(test)]
mod tests;

use anyhow::{Result, bail, ensure};
use kube_client::{LiveObject, ObjectRef};
use kube_ops::{Condition, Object};
use protocol::Model;
use serde_json::{Value, json};

pub(crate) use metadata::LiveMetadata;
pub(crate) use spec::Spec;
pub(crate) use status::Status;

use self::generated::Source;
use self::metadata::PatchMetadata;
use crate::arguments::{TypedKind, read_part};
use crate::kinds::field_patch::{Fields, OnDestroy, PatchOptions};

pub(crate) const KIND: TypedKind = TypedKind {
    api_version: "cert-manager.io/v1",
    name: "Certificate",
};

pub(crate) const ISSUED: Condition = Condition::Custom(|live| status::issued(live.json()));

/// Holds some fields of a cert-manager Certificate that something else owns. Only the fields that are
/// set are sent. A list replaces the Certificate's whole list; objects and maps merge.
///
/// A change of the names, the subject, `duration`, `usages`, `is_ca`, the issuer, the key or
/// `secret_name` makes cert-manager issue a new certificate, and so does undoing it.
#[derive(Model)]
pub(crate) struct CertificateFields {
    /// The target's API version.
    #[attribute(default = "cert-manager.io/v1")]
    api_version: ApiVersion,
    /// The target's kind.
    #[attribute(default = "Certificate")]
    kind: KindName,
    /// The target, and the metadata to hold.
    metadata: PatchMetadata,
    /// The fields of the spec to hold.
    spec: Option<Spec>,
    /// Waits until cert-manager has issued a certificate for the patched spec.
    #[attribute(default)]
    wait: bool,
}

#[derive(Model)]
pub(crate) enum ApiVersion {
    #[attribute(rename = "cert-manager.io/v1")]
    V1,
}

#[derive(Model)]
pub(crate) enum KindName {
    #[attribute(rename = "Certificate")]
    Certificate,
}

#[derive(Model, Default)]
pub(crate) struct Observed {
    /// What cert-manager reports, once it has seen the Certificate.
    status: Option<Status>,
    /// The whole Certificate, with the fields of every manager.
    live: Option<Live>,
}

#[derive(Model)]
pub(crate) struct Live {
    /// Its metadata.
    metadata: LiveMetadata,
    /// Its spec.
    spec: Option<Spec>,
}

impl Fields for CertificateFields {
    const NAME: &'static str = "windlass_certificate_patch";
    const MAY_HOLD_SECRETS: bool = false;

    type Observed = Observed;

    fn object(&self) -> Result<Object> {
        let mut object = KIND.object(&self.metadata, &self.spec)?.into_value();
        drop_empty_maps(&mut object);
        ensure!(
            object != ObjectRef::of(&object).skeleton(),
            "The patch holds no field\nSet a field in `spec` or `metadata`. To read a Certificate, use the \
             data source `windlass_certificate`."
        );
        Ok(Object::new(object)?)
    }

    fn id(target: &ObjectRef, _: &str) -> String {
        format!(
            "{}/{}",
            target.namespace.as_deref().unwrap_or_default(),
            target.name
        )
    }

    fn import_id(target: &ObjectRef, manager: &str) -> String {
        format!("{}/{manager}", Self::id(target, manager))
    }

    fn parse_id(id: &str) -> Result<(ObjectRef, &str)> {
        let [namespace, name, manager] = id.splitn(3, '/').collect::<Vec<_>>()[..] else {
            bail!(
                "Invalid import ID\nWrite `namespace/name/manager`. `kubectl get certificate NAME \
                 --show-managed-fields -o yaml` lists the managers."
            );
        };
        Ok((KIND.reference(namespace, name), manager))
    }

    fn from_object(object: Value) -> Result<Self> {
        let (metadata, spec) = (read_part(&object, "metadata")?, read_part(&object, "spec")?);
        Ok(Self {
            api_version: ApiVersion::V1,
            kind: KindName::Certificate,
            metadata,
            spec,
            wait: false,
        })
    }

    fn observe(live: &LiveObject) -> Result<Observed> {
        let live = live.json();
        let whole = Live {
            metadata: read_part(live, "metadata")?,
            spec: read_part(live, "spec")?,
        };
        Ok(Observed {
            status: read_part(live, "status")?,
            live: Some(whole),
        })
    }

    fn secrets_in(live: &Value) -> Vec<&str> {
        let password = |store| live["spec"]["keystores"][store]["password"].as_str();
        ["jks", "pkcs12"].into_iter().filter_map(password).collect()
    }

    fn check_target(&self, live: &LiveObject) -> Result<()> {
        Source::of(live).map_or(Ok(()), |source| source.check(self))
    }

    fn cautions(&self, options: &PatchOptions, live: Option<&LiveObject>) -> Vec<String> {
        let Some(spec) = &self.spec else {
            return Vec::new();
        };
        let mut cautions: Vec<_> = live
            .and_then(Source::of)
            .map(|source| source.caution())
            .into_iter()
            .collect();
        let is_required = spec.secret_name.is_some()
            || spec
                .issuer_ref
                .as_ref()
                .is_some_and(|issuer| issuer.name.is_some());
        if is_required && options.force && options.on_destroy == OnDestroy::Release {
            cautions.push(
                "A Certificate needs `secret_name` and `issuer_ref.name`. Once forced they are this patch's \
                 alone, so with on_destroy = \"release\" it could not be destroyed. Use \"restore\" to put the \
                 earlier values back, or \"keep\" to leave these."
                    .into(),
            );
        }
        cautions
    }

    fn awaited(&self) -> Option<Condition> {
        self.wait.then_some(ISSUED)
    }
}

/// Sending an empty object would make the patch one of its owners.
fn drop_empty_maps(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.values_mut().for_each(drop_empty_maps);
        fields.retain(|_, field| *field != json!({}));
    }
}
