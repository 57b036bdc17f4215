//! A StatefulSet's controller never replaces a pod that is not ready, so Windlass does.

use serde_json::{Value, json};

use crate::objects::{MISSING_TAG, With, container, idle, never_ready, pulling, workload};
use crate::release::{Release, is_ready, uid};

fn stateful_set(containers: &[Value]) -> Value {
    workload("StatefulSet", containers)
}

/// Installs a broken StatefulSet, waits until its pod shows `sign`, and applies one that works.
fn assert_is_mended(label: &str, broken: Value, sign: &str) {
    let app = Release::new(label);
    app.configure(&[broken], "wait = false").apply();
    let stuck = app.await_pod(sign);
    app.apply(&[stateful_set(&[idle("mended")])]);
    let pod = app.ns.get("pod", "app-0");
    assert!(is_ready(&pod) && uid(&pod) != uid(&stuck));
}

#[test]
fn a_pod_in_a_crash_loop_is_replaced() {
    assert_is_mended(
        "crashing",
        stateful_set(&[container("app", "exit 1")]),
        "CrashLoopBackOff",
    );
}

#[test]
fn a_pod_that_never_started_is_replaced() {
    assert_is_mended(
        "unstarted",
        stateful_set(&[pulling(MISSING_TAG)]),
        "not found",
    );
}

#[test]
fn a_broken_pod_with_a_running_sidecar_is_replaced() {
    assert_is_mended(
        "sidecar",
        stateful_set(&[pulling(MISSING_TAG), idle("exporter")]),
        "startedAt",
    );
}

#[test]
fn a_pod_whose_init_container_waits_is_replaced() {
    let broken = stateful_set(&[idle("app")])
        .with("spec/template/spec/initContainers", json!([idle("wait")]));
    assert_is_mended("init", broken, "startedAt");
}

#[test]
fn pods_that_fail_their_probes_are_replaced_one_at_a_time() {
    let app = Release::new("probe");
    let three = |container| {
        stateful_set(&[container])
            .with("spec/replicas", json!(3))
            .with("spec/podManagementPolicy", json!("Parallel"))
    };
    app.configure(&[three(never_ready("app"))], "wait = false")
        .apply();
    app.ns
        .wait_for("pod", "app-2", |pod| pod["status"]["phase"] == "Running");
    app.check_pods_during(
        app.configure(&[three(idle("mended"))], "").start_apply(),
        |pods| {
            let is_settled = |pod: &&Value| {
                is_ready(pod)
                    || pod["spec"]["containers"][0]["name"] == "app"
                        && pod["metadata"]["deletionTimestamp"].is_null()
            };
            assert!(
                pods.iter().filter(is_settled).count() >= 2,
                "{}",
                json!(pods)
            );
        },
    );
}
