use helm_chart::SetKind;
use helm_release::{Action, Outputs, WriteOnly};
use testbed::{Chart, Namespace, image};

use crate::caller::{Caller, assert_contains, values};

#[test]
fn write_only_values_are_kept_and_leave_no_trace() {
    let ns = Namespace::new("write-only");
    let mut web = Caller::new(&ns, Chart::web());
    let mut applied = Vec::new();
    for secret in ["first-secret", "second-secret"] {
        web.spec.write_only = WriteOnly::Send(values(&format!("message: {secret}")));
        let observation = web.converge().observation;
        assert_eq!(observation.outputs, Some(Outputs::default()));
        let mut last_applied = serde_json::to_value(observation.last_applied).unwrap();
        assert!(!last_applied.to_string().contains(secret));
        last_applied["applied"]["record_uid"].take();
        applied.push(last_applied["applied"].take());
    }
    assert_eq!(applied[0], applied[1], "a digest covers the secret");

    web.spec.write_only = WriteOnly::Keep;
    assert!(web.is_settled());
    web.set("replicas: 2").converge();
    assert_eq!(web.message(), "second-secret");
    assert!(
        web.secrets
            .lock()
            .unwrap()
            .contains(&"second-secret".to_owned())
    );

    web.helm_upgrade(&["--set", "replicas=2,message=theirs"]);
    assert!(!web.is_settled());
    web.converge();
    assert_eq!(web.message(), "second-secret");

    web.spec.write_only = WriteOnly::None;
    assert!(!web.is_settled());
    web.converge();
    assert_eq!(web.message(), "hello");
}

#[test]
fn write_only_values_of_a_failed_upgrade_stay_out_of_the_outputs() {
    let ns = Namespace::new("write-only-failed");
    let mut web = Caller::new(
        &ns,
        Chart::web().hook("gate", "pre-upgrade", image::CRASHING),
    );
    web.converge();
    let mut killed = web.clone();
    killed.spec.write_only = WriteOnly::Send(values("message: secret"));
    killed.fail();
    assert_eq!(web.observe().outputs, Some(Outputs::default()));
}

#[test]
fn ignored_values_keep_what_someone_else_set() {
    let ns = Namespace::new("ignored");
    let mut web = Caller::new(&ns, Chart::web());
    web.spec.ignore_values = vec!["message".parse().unwrap()];
    web.set("message: initial\nreplicas: 2").converge();
    assert_eq!(web.message(), "initial");

    web.helm_upgrade(&["--reuse-values", "--set", "message=20240101"]);
    assert!(web.is_settled());
    assert!(web.set("message: other\nreplicas: 2").is_settled());
    assert_eq!(web.set("replicas: 1").converge().observation.revision, 3);
    assert_eq!(web.message(), "20240101");
}

#[test]
fn spelling_counts_only_where_a_template_would_print_it_differently() {
    let ns = Namespace::new("spelling");
    let mut web = Caller::new(&ns, Chart::web());
    web.set("replicas: 2\nmessage: 20240101").converge();
    web.spec
        .values
        .set("replicas", "2", SetKind::Typed)
        .unwrap();
    assert!(web.is_settled());
    web.spec
        .values
        .set("message", "20240101", SetKind::Typed)
        .unwrap();
    assert!(!web.is_settled());
    web.converge();
    assert_eq!(web.message(), "20240101");
}

#[test]
fn an_import_is_compared_and_not_stored() {
    let ns = Namespace::new("import");
    let mut web = Caller::new(&ns, Chart::web());
    web.helm_upgrade(&["--set", "message=hunter2,db.password=swordfish"]);
    let imported = web.observe();
    assert_eq!(imported.outputs, Some(Outputs::default()));
    assert!(!web.is_settled());

    let warnings = web
        .set("message: other")
        .plan()
        .unwrap()
        .warnings
        .join("\n");
    assert_contains(&warnings, &["drops", "db.password", "changes", "message"]);
    assert!(!warnings.contains("hunter2") && !warnings.contains("swordfish"));

    let plan = web
        .set("message: hunter2\ndb: {password: swordfish}")
        .plan()
        .unwrap();
    assert_eq!((plan.action, plan.warnings), (Action::Keep, vec![]));
    assert_eq!(web.converge().observation.revision, 1);
    assert!(web.is_settled());
}

#[test]
fn outputs_hide_secret_data_and_the_caller_hears_it() {
    let ns = Namespace::new("outputs");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata:\n  password: {{ b64enc .Values.password }}\n";
    let notes = "Log in with {{ .Values.password }} or {{ b64enc .Values.password }}.";
    let mut web = Caller::new(
        &ns,
        Chart::web()
            .template("secret.yaml", secret)
            .template("NOTES.txt", notes),
    );
    let outputs = web
        .set("password: swordfish")
        .converge()
        .observation
        .outputs
        .unwrap();
    assert_eq!(
        outputs.notes.as_deref(),
        Some("Log in with (redacted) or (redacted).")
    );
    assert_contains(
        outputs.manifest.as_ref().unwrap(),
        &[
            "password: (redacted)",
            "# Source: web/templates/service.yaml",
        ],
    );
    assert_contains(
        &outputs.resources.as_ref().unwrap()[&format!("secret/{ns}/db")],
        &["password: (redacted)"],
    );
    assert!(
        web.secrets
            .lock()
            .unwrap()
            .contains(&"swordfish".to_owned())
    );

    ns.patch(
        "secret",
        "sh.helm.release.v1.web.v1",
        serde_json::json!({"metadata": {"labels": {"touched": "yes"}}}),
    );
    assert_eq!(web.observe().outputs, Some(outputs));
}
