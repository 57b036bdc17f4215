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

#[tokio::test]
async fn a_stateful_set_is_mended_whatever_keeps_its_old_pod_unready() {
    let mut it = Fixture::new("unready");
    let with_sidecar = workload(
        "StatefulSet",
        "",
        &format!(
            "image: '{}'}}, {{name: exporter, image: '{}'",
            image::NEVER_READY,
            image::READY
        ),
    );
    it.apply(&[&with_sidecar]).await;
    it.ns
        .wait_for("pod", "web-0", |pod| pod["status"]["phase"] == "Running");
    roll_out(
        &mut it,
        &running("StatefulSet", image::READY),
        Readiness::Ready,
    )
    .await
    .unwrap();
}

#[tokio::test]
async fn a_pod_that_only_has_the_workloads_labels_is_neither_blamed_nor_deleted() {
    let mut it = Fixture::new("stranger");
    let spec = json!({"containers": [{"name": "app", "image": image::UNPULLABLE}]});
    it.ns.apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "stranger", "labels": {"app": "web"}}, "spec": spec}));
    let deployment = running("Deployment", image::UNPULLABLE);
    let first = roll_out(&mut it, &deployment, Readiness::Ready)
        .await
        .unwrap_err();
    assert!(
        !first.is_timeout()
            && first.to_string().contains("Pod web-")
            && !first.to_string().contains("Pod stranger"),
        "{first}"
    );

    // By now both pods are old enough to pass for left over.
    let before = it.ns.names("pod");
    it.session = it.session.with_timeout(Duration::from_secs(5));
    roll_out(&mut it, &deployment, Readiness::Ready)
        .await
        .unwrap_err();
    let after = it.ns.names("pod");
    assert!(
        after.contains(&before[0]) && !after.contains(&before[1]),
        "{before:?} became {after:?}"
    );
}

#[tokio::test]
async fn the_log_outlives_the_pod_of_a_job_that_restarts_it() {
    let mut it = Fixture::new("restarts");
    let restarting = job(image::CRASHING, "")
        .replace("backoffLimit: 0", "backoffLimit: 2")
        .replace("Never", "OnFailure");
    let error = roll_out(&mut it, &restarting, Readiness::Hook)
        .await
        .unwrap_err();
    assert!(error.to_string().contains(image::CRASH_LOG), "{error}");
}

#[tokio::test]
async fn a_failed_job_that_is_not_awaited_gives_a_warning() {
    let mut it = Fixture::new("unawaited");
    let outcome = it.attempt(&[&job(image::CRASHING, "")]).await;
    it.ns.wait_for("job", "task", |job| {
        job["status"].to_string().contains(r#""type":"Failed""#)
    });
    kube_ops::wait(&it.session, &outcome, &Wait::default())
        .await
        .unwrap();
    let warnings = it.session.take_warnings().concat();
    assert!(
        warnings.contains("BackoffLimitExceeded") && warnings.contains(image::CRASH_LOG),
        "{warnings}"
    );
}

#[tokio::test]
async fn a_load_balancer_is_awaited_unless_no_controller_shows_itself() {
    let mut it = Fixture::new("balancer");
    let service = |name, metadata, spec| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: {name}, {metadata}}}, spec: {{{spec} type: LoadBalancer, ports: [{{port: 80}}]}}}}"
        )
    };
    roll_out(&mut it, &service("served", "", ""), Readiness::Ready)
        .await
        .unwrap();
    assert!(it.ns.get("service", "served")["status"]["loadBalancer"]["ingress"].is_array());
    assert_eq!(it.session.take_warnings(), [""; 0]);

    let other_class = "loadBalancerClass: example.com/other,";
    roll_out(
        &mut it,
        &service("ignored", "", other_class),
        Readiness::Ready,
    )
    .await
    .unwrap();
    assert!(
        it.session
            .take_warnings()
            .concat()
            .contains("ignored has no address")
    );
    assert!(!it.session.remaining().is_zero());

    it.session = it.session.with_timeout(Duration::from_secs(5));
    let taken_up = service(
        "slow",
        "finalizers: [service.kubernetes.io/load-balancer-cleanup]",
        other_class,
    );
    let error = roll_out(&mut it, &taken_up, Readiness::Ready)
        .await
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("its load balancer has no address"),
        "{error}"
    );
}

#[tokio::test]
async fn an_object_is_read_once_more_before_the_wait_gives_up() {
    let mut it = Fixture::new("last-read");
    let outcome = it.attempt(&[&running("Deployment", image::READY)]).await;
    it.ns.wait_for("deployment", "web", |web| {
        web["status"]["availableReplicas"] == 1
    });
    kube_ops::wait(
        &it.session.with_timeout(Duration::ZERO),
        &outcome,
        &Wait::default(),
    )
    .await
    .unwrap();
}

#[tokio::test]
async fn a_deletion_waits_for_pods_on_request() {
    let mut it = Fixture::new("stopping");
    roll_out(
        &mut it,
        &running("Deployment", &image::stubborn(2)),
        Readiness::Ready,
    )
    .await
    .unwrap();
    it.rules.waits_for_pods = true;
    it.remove().await.unwrap();
    assert_eq!(it.ns.names("pod"), [""; 0]);
}
