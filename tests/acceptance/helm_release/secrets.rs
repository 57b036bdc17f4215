use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use testbed::{Chart, Cli, Namespace, Output, Repository, Workspace};

use super::{WEB, local, release, revision, stored_values};
use crate::{connected, tofu};

const PASSWORD: &str = "tr0ub4dor&<horse>";

fn chart() -> Chart {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: web\ndata:\n  password: {{ .Values.db.password | b64enc }}\n";
    Chart::web()
        .template("secret.yaml", secret)
        .template("NOTES.txt", "Log in with {{ .Values.db.password }}.")
}

fn assert_keeps_the_secret(text: &str) {
    for form in ["tr0ub4dor".to_owned(), STANDARD.encode(PASSWORD)] {
        assert!(!text.contains(&form), "{form} is in:\n{text}");
    }
}

fn assert_output_keeps_the_secret(output: &Output) {
    assert_keeps_the_secret(&output.text());
}

/// Terraform's own log lines are not ours to answer for.
fn provider_log(tf: &Workspace) -> String {
    fs::read_to_string(tf.path().join("provider.log")).unwrap()
}

#[test]
fn a_sensitive_value_is_never_printed() {
    let ns = Namespace::new("sensitive");
    let tf = tofu(&ns);
    tf.env("TF_LOG_PROVIDER", "trace");
    tf.env(
        "TF_LOG_PATH",
        tf.path().join("provider.log").to_str().unwrap(),
    );
    tf.set_sensitive("password", PASSWORD);
    tf.write(local(
        "set_sensitive = { \"db.password\" = var.password }\npreview = \"full\"\nstore_manifest = true",
    ));

    let complaint = r#"{{ $p := .Values.db.password }}{{ fail (printf "weak: %s %q %s %s %s" $p $p (b64enc $p) (toJson $p) (urlquery $p)) }}"#;
    tf.chart(&chart().template("check.yaml", complaint));
    assert_output_keeps_the_secret(tf.plan_error().assert_contains("weak:"));

    let misplaced = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: bad\n  labels:\n    password: {{ .Values.db.password | quote }}\n";
    tf.chart(&chart().template("bad.yaml", misplaced));
    assert_output_keeps_the_secret(tf.apply_error().assert_contains("metadata.labels"));

    tf.chart(&chart());
    assert_output_keeps_the_secret(&tf.apply());
    assert_eq!(
        ns.get("secret", "web")["data"]["password"],
        STANDARD.encode(PASSWORD)
    );
    let state = tf.attributes(WEB);
    assert!(state["notes"].as_str().unwrap().starts_with("Log in with"));
    assert_keeps_the_secret(
        &json!([state["notes"], state["manifest"], state["resources"]]).to_string(),
    );
    assert!(provider_log(&tf).contains("kube_client"));
    assert_keeps_the_secret(&provider_log(&tf));
}

#[test]
fn write_only_values_outlive_other_upgrades_and_stay_out_of_state() {
    for cli in Cli::BOTH {
        let ns = Namespace::new("write-only");
        let tf = connected(cli, &ns);
        tf.chart(&chart());
        let configure = |password: &str, version: u32, message: &str| {
            tf.env("TF_VAR_password", password);
            let arguments = format!(
                "values_wo = yamlencode({{ db = {{ password = var.password }} }})\n\
                 values_wo_version = {version}\nset = {{ message = \"{message}\" }}\npreview = \"full\""
            );
            tf.write(format!(
                "variable \"password\" {{ ephemeral = true }}\n{}",
                local(&arguments)
            ));
        };
        configure(PASSWORD, 1, "first");
        let plan = tf.plan();
        assert_keeps_the_secret(&plan.json().to_string());
        assert_output_keeps_the_secret(&plan.apply());
        assert_keeps_the_secret(&tf.state_text());
        let private = tf.state()["resources"][0]["instances"][0]["private"].clone();
        let private =
            String::from_utf8(STANDARD.decode(private.as_str().unwrap()).unwrap()).unwrap();
        assert!(private.contains("db.password"));
        assert_keeps_the_secret(&private);

        configure("not-sent-yet", 1, "second");
        assert_output_keeps_the_secret(&tf.apply());
        assert_eq!(
            stored_values(&ns),
            json!({"db": {"password": PASSWORD}, "message": "second"})
        );

        configure("rotated-at-last", 2, "second");
        tf.apply();
        assert_eq!(stored_values(&ns)["db"]["password"], "rotated-at-last");
        assert_eq!(revision(&tf), 3);
        tf.assert_empty_plan();

        tf.write(local("set = { \"db.password\" = \"open\" }"));
        tf.apply();
        assert_eq!(stored_values(&ns), json!({"db": {"password": "open"}}));
    }
}

#[test]
fn a_write_only_password_opens_the_repository_and_stays_out_of_plan_and_state() {
    for cli in Cli::BOTH {
        let ns = Namespace::new("login");
        let tf = connected(cli, &ns);
        let repository = Repository::serve(&[Chart::web()]);
        repository.require_login("deploy", PASSWORD);
        let arguments = format!(
            "chart = \"web\"\nrepository = \"{}\"\nrepository_username = \"deploy\"\n\
             repository_password_wo = var.password",
            repository.url()
        );
        tf.write(format!(
            "variable \"password\" {{ ephemeral = true }}\n{}",
            release(&arguments)
        ));

        tf.env("TF_VAR_password", "wrong");
        tf.plan_error().assert_contains("401");

        tf.env("TF_VAR_password", PASSWORD);
        let plan = tf.plan();
        assert_keeps_the_secret(&plan.json().to_string());
        assert_output_keeps_the_secret(&plan.apply());
        assert_eq!(revision(&tf), 1);
        assert_keeps_the_secret(&tf.state_text());
        tf.assert_empty_plan();
    }
}

#[test]
fn a_chart_cannot_print_a_write_only_number() {
    let ns = Namespace::new("number");
    let tf = tofu(&ns);
    let complaint = r#"{{ $p := .Values.pin }}{{ fail (printf "weak: %v %d %f %e %s" $p (int $p) $p $p (toJson $p)) }}"#;
    tf.chart(&Chart::web().template("check.yaml", complaint));
    tf.set_sensitive("pin", 987_654_321);
    tf.write(local(
        "values_wo = yamlencode({ pin = var.pin, replicas = 1 })\nvalues_wo_version = 1",
    ));

    let said = tf
        .apply_error()
        .assert_contains("check.yaml:1:")
        .assert_contains("weak:")
        .text();
    assert!(!said.contains("87654"), "{said}");
}

#[test]
fn names_stay_whole_when_a_secret_holds_them() {
    let ns = Namespace::new("names");
    let tf = tofu(&ns);
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {a: '{{ .Release.Namespace }}', b: db, c: web}\n";
    tf.chart(&Chart::web().template("secret.yaml", secret));
    tf.write(local(""));

    let said = tf.apply().text();
    for name in [format!("Release {ns}/web"), format!("Secret {ns}/db")] {
        assert!(said.contains(&name), "{name} is not in:\n{said}");
    }
    assert!(!said.contains("(sensitive value)/"), "{said}");
}
