//! Waiting, and failing early only when that is right.

use std::time::Duration;

use kube_ops::{Condition, Error, Readiness, Wait, WaitFor};
use serde_json::json;
use testbed::image;

use crate::fixture::{DEFINITION, Fixture, PATIENCE, WIDGET, job, workload};

async fn roll_out(it: &mut Fixture, document: &str, readiness: Readiness) -> kube_ops::Result<()> {
    let outcome = it.attempt(&[document]).await;
    outcome.result()?;
    kube_ops::wait(
        &it.session,
        &outcome,
        &Wait {
            readiness,
            ..Wait::default()
        },
    )
    .await
}

fn running(kind: &str, image: &str) -> String {
    workload(kind, "", &format!("image: '{image}'"))
}

#[tokio::test]
async fn a_missing_image_fails_early_and_the_next_revision_mends_it() {
    let mut it = Fixture::new("pull");
    let error = roll_out(
        &mut it,
        &running("StatefulSet", image::UNPULLABLE),
        Readiness::Ready,
    )
    .await
    .unwrap_err();
    let text = error.to_string();
    assert!(
        matches!(
            error,
            Error::NotReady {
                timed_out: false,
                ..
            }
        ),
        "{text}"
    );
    assert!(
        text.contains("0 of 1 replicas ready")
            && text.contains("Pod web-0, container app")
            && text.contains("Event Failed"),
        "{text}"
    );
    roll_out(
        &mut it,
        &running("StatefulSet", image::READY),
        Readiness::Ready,
    )
    .await
    .unwrap();
}

#[tokio::test]
async fn an_unschedulable_pod_does_not_block_the_revision_that_mends_it() {
    let mut it = Fixture::new("blocked");
    it.apply(&[&running("StatefulSet", image::UNSCHEDULABLE)])
        .await;
    it.ns.wait_for("pod", "web-0", |_| true);
    roll_out(
        &mut it,
        &running("StatefulSet", image::READY),
        Readiness::Ready,
    )
    .await
    .unwrap();
}

#[tokio::test]
async fn pods_that_recover_get_their_time() {
    let mut it = Fixture::new("recover");
    roll_out(
        &mut it,
        &running("Deployment", &image::crashing_for(3)),
        Readiness::Ready,
    )
    .await
    .unwrap();
    roll_out(
        &mut it,
        &running("Deployment", &image::unschedulable_for(3)),
        Readiness::Ready,
    )
    .await
    .unwrap();
    let status = it.ns.get("deployment", "web")["status"].clone();
    assert_eq!(
        (
            &status["replicas"],
            &status["updatedReplicas"],
            &status["availableReplicas"]
        ),
        (&json!(1), &json!(1), &json!(1))
    );
}

#[tokio::test]
async fn a_timeout_shows_the_log() {
    let mut it = Fixture::new("crash");
    let outcome = it
        .attempt(&[&running("StatefulSet", image::CRASHING)])
        .await;
    it.ns.wait_for("pod", "web-0", |pod| {
        pod.to_string().contains("CrashLoopBackOff")
    });
    let error = kube_ops::wait(
        &it.session.with_timeout(Duration::from_secs(1)),
        &outcome,
        &Wait::default(),
    )
    .await
    .unwrap_err();
    assert!(
        error.is_timeout() && error.to_string().contains(image::CRASH_LOG),
        "{error}"
    );
}

#[tokio::test]
async fn a_job_is_awaited_to_its_end_without_the_right_to_watch() {
    let mut it = Fixture::new("jobs");
    let rights = json!([{"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "create", "patch", "delete"]}]);
    it.reconnect(&it.ns.user(rights));
    let error = roll_out(&mut it, &job(image::CRASHING, ""), Readiness::Hook)
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("BackoffLimitExceeded"),
        "{error}"
    );
    roll_out(
        &mut it,
        &job(image::READY, "ttlSecondsAfterFinished: 0,"),
        Readiness::Hook,
    )
    .await
    .unwrap();
}

#[tokio::test]
async fn conditions_and_fields_are_awaited() {
    let mut it = Fixture::new("conditions");
    let outcome = it.attempt(&[DEFINITION, WIDGET]).await;
    let tests = [
        Condition::Status {
            name: "Synced".into(),
            status: "True".into(),
        },
        Condition::Field {
            path: "status.size".parse().unwrap(),
            value: Some("1".into()),
        },
    ];
    let conditions = tests
        .map(|test| WaitFor {
            kind: Some("Widget".into()),
            name: None,
            condition: test,
        })
        .into();
    let wait = Wait {
        conditions,
        ..Wait::default()
    };
    let error = kube_ops::wait(
        &it.session.with_timeout(Duration::from_millis(300)),
        &outcome,
        &wait,
    )
    .await
    .unwrap_err();
    assert!(error.to_string().contains("no condition Synced"), "{error}");

    let status =
        json!({"status": {"size": 1, "conditions": [{"type": "Synced", "status": "True"}]}});
    it.ns
        .patch_status(&format!("widgets.{}.example.com", it.ns), "w", status);
    kube_ops::wait(&it.session.with_timeout(PATIENCE), &outcome, &wait)
        .await
        .unwrap();
    it.remove().await.unwrap();
}
