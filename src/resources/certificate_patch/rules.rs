//! The rules of cert-manager's webhook that a patch can break on its own. Those that depend on the
//! rest of the Certificate are left to the plan's dry run.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use protocol::{AttributePath, Diagnostic};

use super::names::Subject;
use super::spec::{IssuerRef, PrivateKey, Renewal, SecretTemplate, Spec};
use crate::validated::GoDuration;

const MIN_DURATION: Duration = Duration::from_hours(1);
const MIN_RENEW_BEFORE: Duration = Duration::from_mins(5);

fn refuse(at: impl Into<AttributePath>, summary: impl Into<String>, remedy: &str) -> Result<()> {
    bail!(Diagnostic::new(summary).detail(remedy).at(at))
}

pub(super) fn check_spec(spec: &Spec) -> Result<()> {
    check_subject(spec)?;
    check_lifetime(spec)?;
    check_signature(spec)?;
    let formats = spec
        .additional_output_formats
        .as_deref()
        .unwrap_or_default();
    for (index, format) in formats.iter().enumerate() {
        if formats[..index]
            .iter()
            .any(|earlier| earlier.r#type == format.r#type)
        {
            let at = Spec::ADDITIONAL_OUTPUT_FORMATS.index(index);
            return refuse(
                at,
                format!("The format {} is listed twice", format.r#type),
                "Remove one.",
            );
        }
    }
    if spec.name_constraints.is_some() && spec.is_ca == Some(false) {
        let remedy = "Set `is_ca`, or remove `name_constraints`.";
        return refuse(
            Spec::NAME_CONSTRAINTS,
            "Only a CA has name constraints",
            remedy,
        );
    }
    Ok(())
}

fn check_subject(spec: &Spec) -> Result<()> {
    let has_parts = spec
        .common_name
        .as_ref()
        .is_some_and(|name| !name.is_empty())
        || spec
            .subject
            .as_ref()
            .is_some_and(|subject| *subject != Subject::default());
    if spec.literal_subject.is_some() && has_parts {
        let remedy = "Remove `literal_subject`, or `common_name` and `subject`.";
        return refuse(Spec::LITERAL_SUBJECT, "The subject is given twice", remedy);
    }
    Ok(())
}

fn check_lifetime(spec: &Spec) -> Result<()> {
    let duration = spec.duration.as_ref().map(GoDuration::length);
    if duration.is_some_and(|duration| duration < MIN_DURATION) {
        return refuse(
            Spec::DURATION,
            "The lifetime is too short",
            "Ask for at least `1h`.",
        );
    }
    if let Some(margin) = spec.renew_before.as_ref().map(GoDuration::length) {
        if spec.renew_before_percentage.is_some() {
            let remedy = "Remove `renew_before` or `renew_before_percentage`.";
            return refuse(
                Spec::RENEW_BEFORE,
                "The time of renewal is given twice",
                remedy,
            );
        }
        if margin < MIN_RENEW_BEFORE || duration.is_some_and(|duration| margin >= duration) {
            let remedy = "It must be at least `5m`, and less than `duration`.";
            return refuse(
                Spec::RENEW_BEFORE,
                "The time of renewal is out of range",
                remedy,
            );
        }
    }
    if let Some((duration, percentage)) = duration.zip(spec.renew_before_percentage) {
        // The documentation asks it of the time after the renewal, and the webhook of that before.
        let shorter = percentage.min(100 - percentage).unsigned_abs();
        if duration * shorter / 100 < MIN_RENEW_BEFORE {
            let remedy = "It must leave at least 5 minutes of `duration` on either side.";
            return refuse(
                Spec::RENEW_BEFORE_PERCENTAGE,
                "The time of renewal is out of range",
                remedy,
            );
        }
    }
    Ok(())
}

fn check_signature(spec: &Spec) -> Result<()> {
    let algorithm = spec
        .private_key
        .as_ref()
        .and_then(|key| key.algorithm.as_deref());
    match algorithm.zip(spec.signature_algorithm.as_deref()) {
        Some((key, signature)) if !signature.contains(key) => refuse(
            Spec::SIGNATURE_ALGORITHM,
            format!("An {key} key cannot sign with {signature}"),
            "Choose a signature algorithm that names the key's algorithm.",
        ),
        _ => Ok(()),
    }
}

pub(super) fn check_key(key: &PrivateKey) -> Result<()> {
    let Some(size) = key.size else { return Ok(()) };
    let (suits_rsa, suits_ecdsa) = (
        (2048..=8192).contains(&size),
        [256, 384, 521].contains(&size),
    );
    let suits = match key.algorithm.as_deref() {
        Some("RSA") => suits_rsa,
        Some("ECDSA") => suits_ecdsa,
        Some(_) => true,
        None => suits_rsa || suits_ecdsa,
    };
    if suits {
        return Ok(());
    }
    let remedy = "RSA takes 2048 to 8192 bits, and ECDSA takes 256, 384 or 521.";
    refuse(
        PrivateKey::SIZE,
        format!("The key cannot have {size} bits"),
        remedy,
    )
}

pub(super) fn check_issuer(issuer: &IssuerRef) -> Result<()> {
    match (issuer.group.as_deref(), issuer.kind.as_deref()) {
        (Some("" | "cert-manager.io"), Some(kind))
            if !["", "Issuer", "ClusterIssuer"].contains(&kind) =>
        {
            refuse(
                IssuerRef::KIND,
                format!("cert-manager has no issuer of kind {kind}"),
                "Use `Issuer` or `ClusterIssuer`, or set `group` to that of the external issuer.",
            )
        }
        _ => Ok(()),
    }
}

pub(super) fn check_renewal(renewal: &Renewal) -> Result<()> {
    let has_windows = renewal
        .windows
        .as_ref()
        .is_some_and(|windows| !windows.is_empty());
    if has_windows && renewal.policy.as_deref() == Some("Disabled") {
        let remedy = "Remove `windows`, or set `policy` to `RenewBefore`.";
        return refuse(
            Renewal::WINDOWS,
            "Disabled renewals have no windows",
            remedy,
        );
    }
    Ok(())
}

pub(super) fn check_secret_template(template: &SecretTemplate) -> Result<()> {
    let mut keys = template
        .annotations
        .iter()
        .flat_map(|annotations| annotations.keys());
    let reserved = keys.find(|key| {
        key.strip_prefix("cert-manager.io/")
            .is_some_and(|name| name != "allow-direct-injection")
    });
    reserved.map_or(Ok(()), |key| {
        let at = SecretTemplate::ANNOTATIONS.key(key.to_string());
        refuse(
            at,
            format!("The annotation {key} is reserved"),
            "cert-manager sets it itself. Remove it.",
        )
    })
}

pub(super) fn five_fields(schedule: &str) -> Result<()> {
    ensure!(
        !schedule.starts_with('@'),
        "It must have five fields, such as `0 2 * * *`."
    );
    Ok(())
}

pub(super) fn coarse_units(duration: &str) -> Result<()> {
    let coarse = duration
        .chars()
        .all(|letter| letter.is_ascii_digit() || ".hms".contains(letter));
    ensure!(
        coarse && !duration.contains("ms"),
        "It must be written in `h`, `m` and `s` only."
    );
    Ok(())
}

pub(super) fn known_time_zone(name: &str) -> Result<()> {
    let zones = jiff::tz::db();
    // The lookup ignores case, which Go's does not.
    let known = zones
        .get(name)
        .is_ok_and(|zone| zone.iana_name() == Some(name));
    ensure!(
        known || zones.is_definitively_empty(),
        "It must be an IANA time zone, such as `Europe/Paris`, not {name:?}."
    );
    Ok(())
}
