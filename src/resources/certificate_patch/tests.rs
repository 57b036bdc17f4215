use kube_ops::Verdict;
use protocol::Object;
use serde_json::{Value, json};

use super::CertificateFields;
use super::keystores::Profile;
use super::spec::{
    KeyAlgorithm, KeyEncoding, OutputType, RenewalPolicy, RotationPolicy, SignatureAlgorithm, Spec,
    Usage,
};
use super::status::{Status, issued};
use crate::kinds::field_patch::Fields;
use crate::resources::crd_fixture::{assert_mirrors, field, schema};
use crate::validated::tests::assert_refused;

#[test]
#[rustfmt::skip]
fn the_schema_is_that_of_the_real_crd() {
    let crd = schema("cert-manager.io_certificates");
    assert_mirrors::<Spec>(field(&crd, "spec"));
    assert_mirrors::<Status>(field(&crd, "status"));
    for (path, choices) in [
        ("spec.additionalOutputFormats.type", OutputType::CHOICES),
        ("spec.keystores.pkcs12.profile", Profile::CHOICES),
        ("spec.privateKey.algorithm", KeyAlgorithm::CHOICES),
        ("spec.privateKey.encoding", KeyEncoding::CHOICES),
        ("spec.privateKey.rotationPolicy", RotationPolicy::CHOICES),
        ("spec.renewal.policy", RenewalPolicy::CHOICES),
        ("spec.signatureAlgorithm", SignatureAlgorithm::CHOICES),
        ("spec.usages", Usage::CHOICES),
    ] {
        assert_eq!(field(&crd, path)["enum"], json!(choices), "{path}");
    }
}

fn patch(spec: &Value) -> CertificateFields {
    CertificateFields::from_json(json!({ "metadata": { "name": "web" }, "spec": spec })).unwrap()
}

#[test]
fn only_what_is_set_is_sent() {
    let spec = json!({ "is_ca": false, "uris": [], "private_key": {}, "keystores": { "jks": { "alias": "a" }, "pkcs12": {} } });
    let sent = patch(&spec).object().unwrap().into_value();
    assert_eq!(
        sent["metadata"],
        json!({ "name": "web", "namespace": "default" })
    );
    assert_eq!(
        sent["spec"],
        json!({ "isCA": false, "uris": [], "keystores": { "jks": { "alias": "a" } } })
    );
    assert!(patch(&json!({ "subject": {} })).object().is_err());
}

#[test]
fn a_rule_that_depends_on_the_rest_of_the_certificate_is_not_presumed() {
    for spec in [
        json!({ "renew_before": "4000h" }),
        json!({ "private_key": { "size": 384 } }),
        json!({ "signature_algorithm": "PureEd25519" }),
        json!({ "issuer_ref": { "kind": "AWSPCAIssuer" } }),
        json!({ "name_constraints": { "critical": true } }),
        json!({ "literal_subject": r"CN=a\, b+OU=c, 2.5.4.4=d" }),
    ] {
        patch(&spec);
    }
}

#[test]
#[rustfmt::skip]
fn what_the_webhook_would_refuse_is_refused_on_its_attribute() {
    let window = |field: &str, value: &str| {
        let mut window = json!({ "cron": "0 2 * * *", "window_duration": "1h" });
        window[field] = value.into();
        json!({ "renewal": { "windows": [window] } })
    };
    let mut disabled = window("cron", "0 2 * * *");
    disabled["renewal"]["policy"] = "Disabled".into();
    for (spec, path, words) in [
        (json!({ "duration": "90d" }), "duration", "2160h"),
        (json!({ "duration": "59m" }), "duration", "at least `1h`"),
        (json!({ "duration": "2h", "renew_before": "120m" }), "renew_before", "less than"),
        (json!({ "renew_before": "4m" }), "renew_before", "at least `5m`"),
        (json!({ "renew_before": "1h", "renew_before_percentage": 5 }), "renew_before", "twice"),
        (json!({ "renew_before_percentage": 100 }), "renew_before_percentage", "99"),
        (json!({ "duration": "1h", "renew_before_percentage": 5 }), "renew_before_percentage", "5 minutes"),
        (json!({ "secret_name": "Web" }), "secret_name", "lowercase"),
        (json!({ "common_name": "é".repeat(33) }), "common_name", "66 bytes"),
        (json!({ "literal_subject": "CN=a,EMAIL=b" }), "literal_subject", "`EMAIL`"),
        (json!({ "literal_subject": "CN=a", "common_name": "a" }), "literal_subject", "twice"),
        (json!({ "ip_addresses": ["::1", "10.0.0"] }), "ip_addresses[1]", "IP address"),
        (json!({ "email_addresses": ["Ops <ops@example.com>"] }), "email_addresses[0]", "bare"),
        (json!({ "other_names": [{ "oid": "upn", "utf8_value": "a" }] }), "other_names[0].oid", "OID"),
        (json!({ "usages": ["server_auth"] }), "usages[0]", "`server auth`"),
        (json!({ "private_key": { "algorithm": "ECDSA", "size": 2048 } }), "private_key.size", "384"),
        (json!({ "private_key": { "algorithm": "RSA" }, "signature_algorithm": "ECDSAWithSHA256" }), "signature_algorithm", "cannot sign"),
        (json!({ "issuer_ref": { "group": "cert-manager.io", "kind": "Vault" } }), "issuer_ref.kind", "ClusterIssuer"),
        (json!({ "additional_output_formats": [{ "type": "DER" }, { "type": "DER" }] }), "additional_output_formats[1]", "twice"),
        (json!({ "secret_template": { "annotations": { "cert-manager.io/a": "" } } }), r#"secret_template.annotations["cert-manager.io/a"]"#, "reserved"),
        (json!({ "keystores": { "jks": { "password": "p", "password_secret_ref": { "name": "a" } } } }), "keystores.jks.password", "one password"),
        (json!({ "is_ca": false, "name_constraints": {} }), "name_constraints", "Only a CA"),
        (window("cron", "@daily"), "renewal.windows[0].cron", "five fields"),
        (window("window_duration", "500ms"), "renewal.windows[0].window_duration", "only"),
        (window("timezone", "Mars/Olympus"), "renewal.windows[0].timezone", "IANA"),
        (disabled, "renewal.windows", "no windows"),
    ] {
        assert_refused::<Spec>(spec, path, words);
    }
}

#[test]
fn readiness_is_about_the_present_generation() {
    let verdict = |conditions: &[(&str, &str, &str, u8)]| {
        let conditions: Vec<_> = conditions
            .iter()
            .map(|(name, status, reason, seen)| json!({ "type": name, "status": status, "reason": reason, "observedGeneration": seen }))
            .collect();
        issued(&json!({ "metadata": { "generation": 2 }, "status": { "conditions": conditions } }))
    };
    assert!(matches!(
        verdict(&[("Ready", "True", "Ready", 2)]),
        Verdict::Ready
    ));
    assert!(matches!(
        verdict(&[("Ready", "True", "Ready", 1)]),
        Verdict::Pending(_)
    ));
    assert!(matches!(
        verdict(&[
            ("Ready", "True", "Ready", 2),
            ("Issuing", "True", "Renewing", 1)
        ]),
        Verdict::Pending(_)
    ));
    assert!(matches!(
        verdict(&[("Ready", "False", "", 2), ("Issuing", "False", "Failed", 1)]),
        Verdict::Pending(_)
    ));
    for (reason, fails) in [
        ("Failed", true),
        ("Denied", true),
        ("policy.cert-manager.io", true),
        ("Issued", false),
    ] {
        let ended = verdict(&[("Ready", "False", "", 2), ("Issuing", "False", reason, 2)]);
        assert_eq!(matches!(ended, Verdict::Failed(_)), fails, "{reason}");
    }
}
