//! Certificates that cert-manager generates from an Ingress or a Gateway, and keeps in step with it.

use anyhow::{Result, bail};
use kube_client::{LiveObject, ObjectRef};
use protocol::{AttributePath, Diagnostic};

use super::CertificateFields;
use super::metadata::PatchMetadata;
use super::spec::{IssuerRef, PrivateKey, Spec};
use crate::arguments::Metadata;

/// The object that a Certificate is generated from.
pub(super) struct Source(ObjectRef);

impl Source {
    pub(super) fn of(certificate: &LiveObject) -> Option<Self> {
        let owner = certificate
            .owner_references()
            .iter()
            .find(|owner| owner.controller == Some(true))?;
        let source = ObjectRef::new(&owner.api_version, &owner.kind, None, &owner.name);
        let generates = source.is("networking.k8s.io", "Ingress")
            || source.group().starts_with("gateway.networking.");
        generates.then_some(Self(source))
    }

    pub(super) fn check(&self, patch: &CertificateFields) -> Result<()> {
        let Self(source) = self;
        if let Some((field, remedy)) = first_rewritten(patch) {
            let detail = format!(
                "cert-manager generates this Certificate from {source}, and rewrites it whenever this field \
                 differs. Set {remedy} on the {} instead.",
                source.kind
            );
            bail!(
                Diagnostic::new(format!("cert-manager would undo the patch of {field}"))
                    .detail(detail)
                    .at(field)
            );
        }
        Ok(())
    }

    pub(super) fn caution(&self) -> String {
        format!(
            "cert-manager generates this Certificate from {}. A change there replaces the whole spec, and \
             the patch's fields are then missing until the next apply.",
            self.0
        )
    }
}

/// The first field that cert-manager compares with the source, and what sets it there.
fn first_rewritten(patch: &CertificateFields) -> Option<(AttributePath, String)> {
    fn when<T>(
        value: Option<T>,
        field: impl Into<AttributePath>,
        remedy: &str,
    ) -> Option<(AttributePath, String)> {
        let remedy = if remedy.contains('/') {
            format!("the annotation `{remedy}`")
        } else {
            remedy.to_owned()
        };
        value.map(|_| (field.into(), remedy))
    }
    let labels = patch
        .metadata
        .basics
        .labels
        .as_ref()
        .filter(|labels| !labels.is_empty());
    let labels = when(
        labels,
        CertificateFields::METADATA
            .then(PatchMetadata::BASICS)
            .then(Metadata::LABELS),
        "the labels",
    );
    let Some(spec) = &patch.spec else {
        return labels;
    };
    let (issuer, key) = (spec.issuer_ref.as_ref(), spec.private_key.as_ref());
    let in_spec = || CertificateFields::SPEC;
    let (in_issuer, in_key) = (
        || in_spec().then(Spec::ISSUER_REF),
        || in_spec().then(Spec::PRIVATE_KEY),
    );
    #[rustfmt::skip]
    let compared = [
        labels,
        when(spec.dns_names.as_ref(), in_spec().then(Spec::DNS_NAMES), "the TLS hosts"),
        when(spec.secret_name.as_ref(), in_spec().then(Spec::SECRET_NAME), "the TLS secret's name"),
        when(spec.common_name.as_ref(), in_spec().then(Spec::COMMON_NAME), "cert-manager.io/common-name"),
        when(spec.duration.as_ref(), in_spec().then(Spec::DURATION), "cert-manager.io/duration"),
        when(spec.renew_before.as_ref(), in_spec().then(Spec::RENEW_BEFORE), "cert-manager.io/renew-before"),
        when(spec.revision_history_limit, in_spec().then(Spec::REVISION_HISTORY_LIMIT), "cert-manager.io/revision-history-limit"),
        when(issuer.and_then(|issuer| issuer.name.as_ref()), in_issuer().then(IssuerRef::NAME), "cert-manager.io/issuer"),
        when(issuer.and_then(|issuer| issuer.kind.as_ref()), in_issuer().then(IssuerRef::KIND), "cert-manager.io/issuer-kind"),
        when(key.and_then(|key| key.algorithm.as_ref()), in_key().then(PrivateKey::ALGORITHM), "cert-manager.io/private-key-algorithm"),
        when(key.and_then(|key| key.size), in_key().then(PrivateKey::SIZE), "cert-manager.io/private-key-size"),
        when(key.and_then(|key| key.encoding.as_ref()), in_key().then(PrivateKey::ENCODING), "cert-manager.io/private-key-encoding"),
        when(key.and_then(|key| key.rotation_policy.as_ref()), in_key().then(PrivateKey::ROTATION_POLICY), "cert-manager.io/private-key-rotation-policy"),
    ];
    compared.into_iter().flatten().next()
}
