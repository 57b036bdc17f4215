//! Secrets never reach output, logs or annotations. Write-only ones never reach state or plan files.

use std::fs;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::DeflateDecoder;
use serde_json::json;
use testbed::{Workspace, items, text};

use crate::contract::harness::Setting::{First, Original};
use crate::contract::harness::{Block, Trial, Webhook, for_every_resource};
use crate::contract::rows::Secret;

const PASSWORDS: [&str; 2] = ["Zq7hunter2pw", "tr0ub4dor-horse"];

for_every_resource!(
    a_secret_is_never_shown(secret),
    a_write_only_value_is_never_stored(write_only),
    an_import_stores_no_write_only_value(write_only),
    an_annotation_holds_only_what_a_preview_shows if overwrites_unknown_secrets,
);

fn a_secret_is_never_shown(trial: &Trial, secret: Secret) {
    let log = trial.tf.path().join("provider.log");
    trial.tf.env("TF_LOG_PROVIDER", "trace");
    trial.tf.env("TF_LOG_PATH", &log);
    for password in PASSWORDS {
        trial.tf.set_sensitive("password", password);
        assert_has_no_password("the output", &trial.apply(block(trial, secret)).text());
        assert_landed(trial, secret, password);
        for (path, object) in trial.written() {
            assert_has_no_password(&path, &object["metadata"].to_string());
        }
    }

    let quote = |object: &serde_json::Value| json!({"code": 400, "message": format!("not this one: {object}")});
    let _webhook = Webhook::refusing(&trial.site, &trial.site.fill_in(secret.field.object), quote);
    trial.tf.set_sensitive("password", PASSWORDS[0]);
    assert_has_no_password(
        "the error",
        &trial
            .tf
            .apply_error()
            .assert_contains("not this one")
            .text(),
    );

    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains("/api"), "the log has no requests");
    assert_has_no_password("the log", &log);
}

fn a_write_only_value_is_never_stored(trial: &Trial, secret: Secret) {
    if !has_write_only_arguments(trial) {
        return;
    }
    give_ephemeral_password(&trial.tf);
    assert_has_no_password("the output", &trial.apply(block(trial, secret)).text());
    assert_landed(trial, secret, PASSWORDS[0]);
    assert_has_no_password("the state", &trial.tf.state_text());
    for instance in items(&trial.tf.state()["resources"][0]["instances"]) {
        let private = BASE64_STANDARD.decode(text(&instance["private"])).unwrap();
        assert_has_no_password("the private state", &String::from_utf8_lossy(&private));
    }

    trial.configure(block(trial, secret).with_another_timeout());
    assert_has_no_password("the plan file", &saved_plan(&trial.tf));
}

fn an_import_stores_no_write_only_value(trial: &Trial, secret: Secret) {
    if !has_write_only_arguments(trial) {
        return;
    }
    give_ephemeral_password(&trial.tf);
    trial.apply(block(trial, secret));

    // The resource that holds the password has a Secret where the row has a ConfigMap.
    let id = trial
        .site
        .fill_in(trial.row.import_id.unwrap())
        .replace("/ConfigMap/", "/Secret/");
    let second = trial.second_state(block(trial, secret).importing(id.split(',').next().unwrap()));
    give_ephemeral_password(&second);
    assert_has_no_password("the plan file", &saved_plan(&second));
    assert_has_no_password(
        "the output",
        &second.run(&["apply", "saved"]).assert_success().text(),
    );
    assert_has_no_password("the state", &second.state_text());
    assert_landed(trial, secret, PASSWORDS[0]);
}

fn an_annotation_holds_only_what_a_preview_shows(trial: &Trial) {
    let original = trial.site.spell(Original);
    let is_shown = trial.apply(trial.block(First)).contains(&original);
    let annotations = trial.site.object().unwrap()["metadata"]["annotations"].to_string();
    assert!(
        is_shown || !annotations.contains(&original),
        "{annotations}"
    );
}

fn has_write_only_arguments(trial: &Trial) -> bool {
    let version = trial.tf.run(&["version", "-json"]).assert_success().json();
    let numbers = text(&version["terraform_version"])
        .split('.')
        .map_while(|number| number.parse::<u32>().ok());
    let has_them = numbers.ge([1, 11]);
    if !has_them {
        trial.row.pass_over(&format!(
            "this {} is older than 1.11, and has no write-only arguments",
            trial.cli
        ));
    }
    has_them
}

fn give_ephemeral_password(tf: &Workspace) {
    tf.file("password.tf", r#"variable "password" { ephemeral = true }"#);
    tf.env("TF_VAR_password", PASSWORDS[0]);
}

fn block(trial: &Trial, secret: Secret) -> Block {
    trial
        .block(First)
        .with_all(secret.arguments)
        .with("preview", r#""full""#)
}

/// Plans, and returns the text of every file in the plan's archive.
fn saved_plan(tf: &Workspace) -> String {
    tf.run(&["plan", "-out=saved"]).assert_success();
    let bytes = fs::read(tf.path().join("saved")).unwrap();
    let archive = rawzip::ZipArchive::from_slice(&bytes).unwrap();
    let mut contents = Vec::new();
    for entry in archive.entries() {
        let entry = archive.get_entry(entry.unwrap().wayfinder()).unwrap();
        DeflateDecoder::new(entry.data())
            .read_to_end(&mut contents)
            .unwrap();
    }
    let contents = String::from_utf8_lossy(&contents).into_owned();
    assert!(contents.contains("windlass_"));
    contents
}

fn spellings(password: &str) -> [String; 2] {
    [password.to_owned(), BASE64_STANDARD.encode(password)]
}

#[track_caller]
fn assert_landed(trial: &Trial, secret: Secret, password: &str) {
    let live = trial.site.text_of(&secret.field);
    assert!(
        spellings(password)
            .iter()
            .any(|spelling| live.contains(spelling)),
        "the cluster has {live}"
    );
}

#[track_caller]
fn assert_has_no_password(place: &str, content: &str) {
    for spelling in PASSWORDS.into_iter().flat_map(spellings) {
        assert!(
            !content.contains(&spelling),
            "{spelling} is in {place}:\n{content}"
        );
    }
}
