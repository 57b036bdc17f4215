//! Hooks, their logs, and chart tests.

use serde_json::{Value, json};

use crate::objects::{deployment, hook, idle};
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
