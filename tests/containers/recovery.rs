//! What a failed, interrupted or killed run leaves, and what the next one does with it.

use serde_json::json;

use crate::objects::{
    IDLE, With, claim, container, deployment, deployment_with_claim, hook, idle, job, never_ready,
};
use crate::release::{Release, is_ready, uid};

const RUNNING: &str = r#""phase":"Running""#;

#[test]
fn a_resumed_install_finds_the_data_of_the_failed_one() {
    let app = Release::new("resume");
    let writer = container("app", &format!("echo saved >/data/file; {IDLE}"));
    app.fail_early(
        &[
            claim(),
            deployment_with_claim(writer),
            hook("post-install", "exit 1"),
        ],
        "",
    );
    assert!(app.tf.addresses().is_empty());

    let reader = container(
        "app",
        &format!("grep saved /data/file || exit 1; touch /tmp/found; {IDLE}"),
    );
    let probe = json!({"exec": {"command": ["cat", "/tmp/found"]}, "periodSeconds": 1});
    app.apply(&[
        claim(),
        deployment_with_claim(reader.with("readinessProbe", probe)),
    ]);
    assert_eq!(app.statuses().last().unwrap(), "deployed");
}

#[test]
fn the_old_pod_serves_through_an_interrupted_upgrade_and_a_deleted_workload_is_repaired() {
    let app = Release::new("interrupt");
    app.apply(&[deployment(idle("app"))]);
    let serving = app.await_pod(RUNNING);

    let upgrade = app
        .configure(&[deployment(never_ready("app"))], "")
        .start_apply();
    app.await_pod("readinessProbe");
    upgrade.interrupt();
    upgrade.wait().assert_failure();
    assert_eq!(app.statuses(), ["deployed", "failed"]);
    assert!(
        app.ns
            .list("pods")
            .iter()
            .any(|pod| uid(pod) == uid(&serving) && is_ready(pod))
    );

    app.apply(&[deployment(idle("mended"))]);
    app.ns.delete("deployment", "app");
    app.tf.apply();
    assert_eq!(
        app.ns.get("deployment", "app")["status"]["readyReplicas"],
        1
    );
    assert_eq!(app.statuses(), ["superseded", "failed", "deployed"]);
}

#[test]
fn an_install_that_was_killed_during_a_hook_is_resumed() {
    let app = Release::new("kill");
    let install = app
        .configure(&[hook("pre-install", IDLE), deployment(idle("app"))], "")
        .start_apply();
    let abandoned = app.await_pod(RUNNING);
    install.kill_provider();
    install.wait().assert_failure();
    assert_eq!(app.statuses(), ["pending-install"]);

    app.apply(&[hook("pre-install", "true"), deployment(idle("app"))]);
    assert_eq!(app.statuses().last().unwrap(), "deployed");
    assert!(
        app.ns
            .list("pods")
            .iter()
            .all(|pod| uid(pod) != uid(&abandoned) || !is_ready(pod))
    );
}

#[test]
fn atomic_removes_a_failed_install_and_rolls_back_a_failed_upgrade() {
    let app = Release::new("atomic");
    let arguments = "atomic = true\nwait_for_jobs = true";
    app.fail_early(
        &[deployment(idle("first")), job("check", "exit 1")],
        arguments,
    );
    assert!(app.ns.names("deployment").is_empty() && app.ns.names("secret").is_empty());

    app.configure(&[deployment(idle("second"))], arguments)
        .apply();
    app.fail_early(
        &[deployment(idle("third")), job("check", "exit 1")],
        arguments,
    );
    assert_eq!(app.statuses(), ["superseded", "failed", "deployed"]);
    let ready: Vec<_> = app
        .ns
        .list("pods")
        .into_iter()
        .filter(is_ready)
        .map(|pod| pod["spec"]["containers"][0]["name"].clone())
        .collect();
    assert_eq!(ready, ["second"]);
}

#[test]
fn cleanup_on_fail_deletes_what_the_upgrade_added() {
    let app = Release::new("cleanup");
    app.apply(&[deployment(idle("app"))]);
    app.fail_early(
        &[deployment(idle("app")), job("check", "exit 1")],
        "cleanup_on_fail = true\nwait_for_jobs = true",
    );
    assert!(!app.ns.exists("job", "check"));
    assert_eq!(
        app.ns.get("deployment", "app")["status"]["readyReplicas"],
        1
    );
}

#[test]
fn a_destroy_returns_when_the_pods_have_stopped() {
    let app = Release::new("destroy");
    app.apply(&[deployment(container(
        "app",
        "trap 'sleep 6; exit' TERM; sleep 9999 & wait",
    ))]);
    app.tf.destroy();
    assert_eq!(app.ns.names("pod"), [""; 0]);
}

#[test]
fn a_destroy_that_was_killed_while_pods_stopped_goes_on() {
    let app = Release::new("killed-destroy");
    app.apply(&[deployment(container("app", "sleep 9999"))]);
    let destroy = app.tf.start_destroy();
    app.await_pod("deletionTimestamp");
    destroy.kill_provider();
    destroy.wait().assert_failure();
    assert_eq!(app.statuses().last().unwrap(), "uninstalling");

    app.tf.destroy();
    assert!(app.ns.names("pod").is_empty() && app.ns.names("secret").is_empty());
}
