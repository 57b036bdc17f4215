//! Keys and certificates differ on each run, so they are checked by what they can do.

use rcgen::{CertificateParams, DnType, KeyPair};
use serde_json::json;
use x509_parser::prelude::{GeneralName, X509Certificate, parse_x509_certificate};

use crate::render;

fn parsed(block: &pem::Pem) -> X509Certificate<'_> {
    parse_x509_certificate(block.contents()).unwrap().1
}

#[test]
fn a_leaf_is_signed_by_its_authority_and_fits_its_key() {
    for (kind, tag) in [
        ("ecdsa", "EC PRIVATE KEY"),
        ("ed25519", "PRIVATE KEY"),
        ("", "RSA PRIVATE KEY"),
    ] {
        let (authority, leaf) = match kind {
            "" => (
                "genCA `ca` 10".into(),
                "genSignedCert `web` $ips $names 1 $ca".into(),
            ),
            _ => (
                format!("genCAWithKey `ca` 10 (genPrivateKey `{kind}`)"),
                format!("genSignedCertWithKey `web` $ips $names 1 $ca (genPrivateKey `{kind}`)"),
            ),
        };
        let text = format!(
            "{{{{$ips := list `127.0.0.1`}}}}{{{{$names := list `web.test`}}}}{{{{$ca := {authority}}}}}\
             {{{{with {leaf}}}}}{{{{$ca.Cert}}}}{{{{.Cert}}}}{{{{.Key}}}}{{{{end}}}}"
        );
        let blocks = pem::parse_many(render(&text).unwrap()).unwrap();
        let (authority, leaf) = (parsed(&blocks[0]), parsed(&blocks[1]));
        assert!(authority.is_ca() && !leaf.is_ca() && leaf.validity().is_valid());
        assert_ne!(authority.public_key(), leaf.public_key());
        authority.verify_signature(None).unwrap();
        leaf.verify_signature(Some(authority.public_key())).unwrap();
        assert_eq!(
            leaf.validity().not_after.timestamp() - leaf.validity().not_before.timestamp(),
            86_400
        );
        assert_eq!(
            leaf.subject_alternative_name()
                .unwrap()
                .unwrap()
                .value
                .general_names,
            [
                GeneralName::DNSName("web.test"),
                GeneralName::IPAddress(&[127, 0, 0, 1])
            ]
        );
        assert_eq!(blocks[2].tag(), tag);
        assert_eq!(
            KeyPair::try_from(blocks[2].contents())
                .unwrap()
                .public_key_raw(),
            &*leaf.public_key().subject_public_key.data
        );
    }
}

#[test]
fn an_outside_authoritys_name_is_copied_exactly() {
    let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::default());
    params
        .distinguished_name
        .push(DnType::OrganizationalUnitName, "first");
    params
        .distinguished_name
        .push(DnType::CustomDnType(vec![2, 5, 4, 11]), "second");
    let authority = params.self_signed(&key).unwrap();
    let text = "{{$ca := buildCustomCert (b64enc .cert) (b64enc .key)}}{{(genSignedCertWithKey `web` nil nil 1 $ca .key).Cert}}";
    let leaf = go_template::render(
        "leaf",
        text,
        &json!({ "cert": authority.pem(), "key": key.serialize_pem() }),
    );
    let leaf = pem::parse(leaf.unwrap()).unwrap();
    assert_eq!(
        parsed(&leaf).issuer().to_string(),
        "CN=rcgen self signed cert, OU=first, OU=second"
    );
}

#[test]
fn htpasswd_verifies() {
    let entry = render("{{htpasswd `user` `secret`}}").unwrap();
    assert!(bcrypt::verify("secret", entry.strip_prefix("user:").unwrap()).unwrap());
}

#[test]
fn large_keys_found_together_are_distinct() {
    let keys = render("{{genPrivateKey `rsa`}}{{genPrivateKey `rsa`}}").unwrap();
    let keys = pem::parse_many(keys).unwrap();
    assert_ne!(keys[0], keys[1]);
    for key in keys {
        assert!(
            KeyPair::try_from(key.contents())
                .unwrap()
                .public_key_raw()
                .len()
                > 4096 / 8
        );
    }
}
