//! What an error says about a pod that does not become ready. The scripts compute what they print, so that only a log can
//! have the expected text.

use serde_json::json;

use crate::objects::{
    With, claim, container, deployment, deployment_with_claim, failing, idle, job, never_ready,
    workload,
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

#[test]
fn the_container_that_crashed_is_blamed_before_one_that_waits_for_it() {
    let containers = [
        container("server", "echo bad flag $((6 * 7)); exit 2"),
        never_ready("exporter"),
    ];
    let failure = Release::new("blame").time_out(&[workload("Deployment", &containers)]);
    failure.assert_contains("bad flag 42");
    let place = |container| failure.stderr.find(container).unwrap_or(usize::MAX);
    assert!(
        place("container server") < place("container exporter"),
        "{failure}"
    );
}

#[test]
fn the_log_is_that_of_the_crash_and_is_short() {
    let script =
        "[ -e /data/ran ] && { echo second start; trap exit TERM; sleep 9999 & wait; exit; }
        touch /data/ran; seq -s ' ' 30000; echo lost $((6 * 7)) rows; exit 1";
    let once = failing("app", script).with(
        "volumeMounts",
        json!([{"name": "data", "mountPath": "/data"}]),
    );
    let object = deployment(once).with(
        "spec/template/spec/volumes",
        json!([{"name": "data", "emptyDir": {}}]),
    );
    let failure = Release::new("previous").time_out(&[object]);
    failure
        .assert_contains("lost 42 rows")
        .assert_lacks("second start");
    assert!(failure.stderr.len() < 5000, "{failure}");
}

#[test]
fn a_long_wait_logs_what_it_waits_for() {
    let app = Release::new("progress");
    app.tf.env("TF_LOG_PROVIDER", "info");
    let failure = app.time_out(&[deployment(never_ready("app"))]);
    let is_progress = |line: &&str| {
        line.contains("Waiting for Deployment") && line.contains("0 of 1 replicas available")
    };
    let lines: Vec<_> = failure.stderr.lines().filter(is_progress).collect();
    assert!((2..12).contains(&lines.len()), "{failure}");
    assert!(
        lines.last().unwrap().contains("running, but not ready"),
        "{failure}"
    );
}
