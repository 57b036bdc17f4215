//! A StatefulSet's controller never replaces a pod that is not ready, so Windlass does.

use serde_json::Value;

use crate::objects::{MISSING_TAG, container, idle, pulling, workload};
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
