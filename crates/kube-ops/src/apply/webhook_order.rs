//! Keeps a new webhook from refusing the very pods that are to serve it.

use std::time::Duration;

use futures::future::join_all;
use kube_client::{LiveObject, Session, json::items};
use serde_json::Value;

use super::Desired;
use crate::set::{Action, Outcome};

/// Controllers make pods at once. If they do not, the cause is for the rollout's wait to report.
const HEAD_START: Duration = Duration::from_secs(20);

/// If `stage` adds a webhook that every pod must pass, waits until each new workload has a pod. Waiting for it to be
/// ready would not do, since some servers first look for their webhook.
pub(super) async fn let_pods_in_before(stage: &[Desired], session: &Session, so_far: &Outcome) {
    let is_gate = |desired: &Desired| {
        desired.unchanged().is_none() && items(&desired.body["webhooks"]).iter().any(gates_pods)
    };
    if stage.iter().any(is_gate) {
        let session = session.with_timeout(HEAD_START.min(session.remaining()));
        let waits: Vec<_> = (so_far.objects(Action::Created))
            .filter(|object| object.runs_pods() && object.group() == "apps")
            .map(|workload| {
                session.wait_until(workload, |live| live.is_none_or(has_a_pod).then_some(()))
            })
            .collect();
        join_all(waits).await;
    }
}

pub(super) fn fails_closed(webhook: &Value) -> bool {
    webhook["failurePolicy"] != "Ignore"
}

pub(super) fn gates_pods(webhook: &Value) -> bool {
    let mut resources = items(&webhook["rules"])
        .iter()
        .flat_map(|rule| items(&rule["resources"]));
    fails_closed(webhook)
        && resources.any(|name| matches!(name.as_str(), Some("pods" | "*" | "*/*")))
}

/// This is also true of a workload that wants no pod.
fn has_a_pod(workload: &LiveObject) -> bool {
    let status = &workload["status"];
    let pods = status["replicas"]
        .as_u64()
        .or(status["currentNumberScheduled"].as_u64());
    let fits_no_node =
        status["observedGeneration"].is_number() && status["desiredNumberScheduled"] == 0;
    pods > Some(0) || workload["spec"]["replicas"] == 0 || fits_no_node
}
