use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn scrub(secret: &str, text: &str) -> String {
    let mut secrets = Secrets::new();
    secrets.insert(secret.into());
    secrets.scrub(text)
}

fn json(text: &str) -> String {
    let quoted = serde_json::to_string(text).unwrap();
    quoted[1..quoted.len() - 1].to_owned()
}

fn percent(text: &str) -> String {
    text.bytes().fold(String::new(), |mut encoded, byte| {
        match byte {
            b' ' => encoded.push('+'),
            _ if byte.is_ascii_alphanumeric() => encoded.push(byte.into()),
            _ => write!(encoded, "%{byte:02X}").unwrap(),
        }
        encoded
    })
}

fn spellings(secret: &str) -> Vec<String> {
    vec![
        secret.to_owned(),
        json(secret),
        json(&json(secret)),
        json(secret).replace('<', "\\u003c").replace('&', "\\u0026"),
        secret.escape_default().to_string(),
        secret.replace('\'', "''"),
        secret.replace('\n', "\n    "),
        percent(secret),
        percent(&percent(secret)),
        percent(&json(secret)),
        hex::encode(secret),
        STANDARD.encode(secret),
        STANDARD.encode(STANDARD.encode(secret)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_spelling_of_a_secret_is_left(secret in "K[ -~\né𝄞]{6,24}Z") {
        for spelling in spellings(&secret) {
            let scrubbed = scrub(&secret, &format!("got: {spelling}; stop"));
            let rest = scrubbed.strip_prefix("got: ").and_then(|rest| rest.strip_suffix("; stop")).unwrap();
            prop_assert_eq!(rest.replace(REPLACEMENT, "").replace('+', ""), "", "{}", spelling);
        }
    }

    #[test]
    fn any_text_can_be_scrubbed(secret in "[%\\\\0-9a-fux{}é ]{0,6}", text in "[%\\\\0-9a-fux{}é ]{0,24}") {
        let scrubbed = scrub(&secret, &format!("{text} {secret} "));
        prop_assert!(secret.trim().is_empty() || scrubbed.contains(REPLACEMENT));
    }
}

#[test]
fn a_secret_is_found_inside_a_longer_base64_text() {
    for user in ["a", "ab", "abc"] {
        let scrubbed = scrub(
            "correct-horse-battery",
            &STANDARD.encode(format!("{user}:correct-horse-battery!")),
        );
        assert!(scrubbed.replace(REPLACEMENT, "").len() <= 12, "{scrubbed}");
    }
}

#[test]
fn a_short_secret_is_scrubbed_only_as_a_word() {
    assert_eq!(
        scrub("pass", r"passed: pass, \npass"),
        r"passed: (sensitive value), \n(sensitive value)"
    );
}

#[test]
fn overlapping_secrets_leave_nothing_of_either() {
    let mut secrets = Secrets::new();
    secrets.insert("first-shared".into());
    secrets.insert("shared-second".into());
    assert_eq!(
        secrets.scrub("<first-shared-second>"),
        "<(sensitive value)>"
    );
}

#[test]
fn a_secret_document_does_not_hide_its_harmless_lines() {
    assert_eq!(
        scrub("replicas: 3\npassword: hunter22\n", "replicas: 3 -> 4"),
        "replicas: 3 -> 4"
    );
}
