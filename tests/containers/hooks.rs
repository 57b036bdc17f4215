//! Hooks, their logs, and chart tests.

use serde_json::{Value, json};

use crate::objects::{IDLE, With, deployment, hook, idle};
use crate::release::Release;

fn annotated(mut hook: Value, name: &str, value: &str) -> Value {
    hook["metadata"]["annotations"][name] = json!(value);
    hook
}

#[test]
fn a_failed_hook_shows_its_log_and_runs_again() {
    let app = Release::new("hook");
    let migration = |script| {
        annotated(
            hook("pre-install", script),
            "helm.sh/hook-delete-policy",
            "hook-succeeded",
        )
    };
    app.fail_early(&[migration("echo column $((6 * 7)) exists; exit 1")], "")
        .assert_contains("column 42 exists");

    let logged = annotated(
        migration("echo moved $((6 * 7)) rows"),
        "helm.sh/hook-output-log-policy",
        "hook-succeeded",
    );
    app.apply(&[logged])
        .assert_contains("Warning")
        .assert_contains("moved 42 rows");
    assert!(!app.ns.exists("job", "pre-install"));
}

#[test]
fn a_failed_pre_delete_hook_leaves_the_release_running() {
    let app = Release::new("pre-delete");
    let objects = [
        deployment(idle("app")),
        hook("pre-delete", "echo $((6 * 7)) users remain; exit 1"),
    ];
    app.apply(&objects);
    app.tf.destroy_error().assert_contains("42 users remain");
    assert_eq!(
        app.ns.get("deployment", "app")["status"]["readyReplicas"],
        1
    );

    app.configure(&objects, "disable_hooks = true").apply();
    app.tf.destroy();
    assert!(!app.ns.exists("deployment", "app"));
}

#[test]
fn a_hook_that_hangs_shows_its_log_and_has_stopped_before_it_runs_again() {
    let app = Release::new("hang");
    let slow_to_stop = "echo waiting for $((6 * 7)); trap 'sleep 5; exit' TERM; sleep 9999 & wait";
    app.time_out(&[hook("pre-install", slow_to_stop)])
        .assert_contains(&app.ns.names("pod")[0])
        .assert_contains("waiting for 42");

    let second = app
        .configure(&[hook("pre-install", "true")], "")
        .start_apply();
    app.check_pods_during(second, |pods| {
        assert!(pods.len() <= 1, "two migrations ran at once");
    });
}

#[test]
fn the_log_outlives_a_pod_that_its_job_deletes() {
    let restarting = hook("pre-install", "echo column $((6 * 7)) exists; exit 1")
        .with("spec/template/spec/restartPolicy", json!("OnFailure"))
        .with("spec/backoffLimit", json!(1));
    Release::new("restarts")
        .fail_early(&[restarting], "")
        .assert_contains("BackoffLimitExceeded")
        .assert_contains("column 42 exists");

    let overdue = hook("pre-install", &format!("echo step $((6 * 7)); {IDLE}"))
        .with("spec/activeDeadlineSeconds", json!(15));
    Release::new("deadline")
        .fail_early(&[overdue], "")
        .assert_contains("DeadlineExceeded")
        .assert_contains("step 42");
}

#[test]
fn a_failed_chart_test_fails_the_upgrade_and_atomic_undoes_it() {
    let app = Release::new("tests");
    let arguments = "run_tests = true\natomic = true";
    app.configure(
        &[deployment(idle("first")), hook("test", "true")],
        arguments,
    )
    .apply();
    app.ns
        .helm(&["status", "app"])
        .assert_contains("TEST SUITE: test")
        .assert_contains("Phase: Succeeded");

    app.fail_early(
        &[
            deployment(idle("second")),
            hook("test", "echo got $((6 * 7)); exit 1"),
        ],
        arguments,
    )
    .assert_contains("got 42");
    assert_eq!(app.statuses(), ["superseded", "failed", "deployed"]);
    assert_eq!(
        app.ns.get("deployment", "app")["spec"]["template"]["spec"]["containers"][0]["name"],
        "first"
    );
}
