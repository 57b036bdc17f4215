//! What an error says about a pod that does not become ready. The scripts compute what they print, so that only a log can
//! have the expected text.

use serde_json::json;

use crate::objects::{
    With, claim, deployment, deployment_with_claim, failing, idle, job, workload,
};
use crate::release::Release;

#[test]
fn a_failed_job_or_pod_fails_at_once_with_its_log() {
    let app = Release::new("failed");
    let script = "echo row $((6 * 7)) is bad; exit 3";
    let spec = json!({"restartPolicy": "Never", "containers": [failing("work", script)]});
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "load"}, "spec": spec});
    for object in [job("load", script), pod] {
        app.fail_early(&[object], "wait_for_jobs = true")
            .assert_contains("exited with code 3")
            .assert_contains("row 42 is bad");
    }
}

#[test]
fn a_crash_loop_gets_its_time_and_shows_its_log() {
    Release::new("crash")
        .time_out(&[deployment(failing(
            "app",
            "echo bad flag $((6 * 7)); exit 2",
        ))])
        .assert_contains("exited with code 2")
        .assert_contains("bad flag 42");
}

#[test]
fn a_lack_of_room_and_an_unbound_claim_get_their_time_and_are_named() {
    let huge = idle("app").with("resources/requests/cpu", json!("4000"));
    let objects = [
        workload("StatefulSet", &[huge]),
        claim().with("spec/storageClassName", json!("no-such-class")),
        deployment_with_claim(idle("app")),
    ];
    Release::new("pending")
        .time_out(&objects)
        .assert_contains("Insufficient cpu")
        .assert_contains("not bound")
        .assert_contains("no-such-class");
}

#[test]
fn a_container_that_runs_out_of_memory_is_said_to() {
    let greedy = failing("app", "sleep 1; exec tail /dev/zero")
        .with("resources/limits/memory", json!("32Mi"));
    Release::new("memory")
        .time_out(&[deployment(greedy)])
        .assert_contains("OOMKilled");
}
