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

#[test]
fn a_number_is_hidden_in_every_spelling() {
    for (secret, spellings) in [
        (
            "987654321",
            &[
                "987654321",
                "9.87654321e+08",
                "987654321.000000",
                "9.876543e+08",
                "9.876543E+08",
                "3ade68b1",
                "OS44NzY1NDMyMWUrMDg=",
            ][..],
        ),
        ("-1234.5", &["1234.5", "1234.500000", "1234", "1235"]),
        (
            "12345678901234567890",
            &[
                "1.2345678901234567e+19",
                "12345678901234567000",
                "12345678901234567168",
            ],
        ),
        ("0.0000001", &["1e-07", "1e-7"]),
        ("7", &["7", "7.000000"]),
    ] {
        for spelling in spellings {
            assert_eq!(
                scrub(secret, &format!("pin <{spelling}>")),
                "pin <(sensitive value)>",
                "{spelling}"
            );
        }
    }
}

#[test]
fn a_short_number_is_hidden_beside_letters_but_not_within_a_longer_one() {
    assert_eq!(scrub("4711", "4711Mi 147110"), "(sensitive value)Mi 147110");
}

#[test]
fn every_scalar_of_a_document_is_a_secret() {
    let report = crate::Report::default();
    report
        .secrets_in(&serde_json::json!({"a": [{"pin": 4711}], "b": true, "c": "word", "d": null}));
    assert_eq!(
        report.scrub("4711 true word null"),
        "(sensitive value) (sensitive value) (sensitive value) null"
    );
}

#[test]
fn positions_and_advice_keep_their_own_numbers_and_booleans() {
    for (secret, text) in [
        (
            "1",
            "web/templates/a.yaml:1:1: at line 1, column 1; revision 1 is serving",
        ),
        ("true", "Set `wait = true`."),
    ] {
        assert_eq!(scrub(secret, text), text);
    }
    assert_eq!(
        scrub("1", "web/templates/a.yaml:1:2: 1 at host:1"),
        "web/templates/a.yaml:1:2: (sensitive value) at host:(sensitive value)"
    );
}

fn scrub_beside_objects(secret: &str, text: &str) -> String {
    let mut secrets = Secrets::new();
    secrets.insert(secret.into());
    secrets.spare_object("Secret", Some("shop"), "db");
    secrets.spare_object("Deployment", Some("shop"), "my-postgres");
    secrets.scrub(text)
}

#[test]
fn the_names_of_objects_stay_whole() {
    for secret in ["shop", "db", "postgres", "Secret"] {
        for text in [
            "Secret shop/db is invalid",
            "id = \"v1/Secret/shop/db\"",
            "Deployment my-postgres: Pod my-postgres-6d9f7-x2k4p",
            "Pod shop/my-postgres-0",
            "deployments.apps \"my-postgres\" is forbidden in the namespace \"shop\"",
            "kubectl get secret db -n shop",
        ] {
            assert_eq!(scrub_beside_objects(secret, text), text, "{secret}");
        }
    }
}

#[test]
fn a_secret_does_not_pass_for_a_name() {
    for (secret, text, scrubbed) in [
        (
            "shop",
            "Secret shop/db: password=shop",
            "Secret shop/db: password=*",
        ),
        ("shop", "Invalid value: \"shop\"", "Invalid value: \"*\""),
        (
            "shop",
            "Password shop is too short",
            "Password * is too short",
        ),
        ("shop", "sql://user:shop@shop/db", "sql://user:*@shop/db"),
        (
            "hunter2",
            "Secret shop/hunter2, Secret hunter2/db",
            "Secret shop/*, Secret */db",
        ),
        ("db-hunter2", "Secret shop/db-hunter2", "Secret shop/*"),
    ] {
        assert_eq!(
            scrub_beside_objects(secret, text),
            scrubbed.replace('*', REPLACEMENT)
        );
    }
}
