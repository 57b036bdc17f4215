//! What a workload's pods say about its rollout.

use kube_client::{
    LiveObject, Query,
    json::{entries, items, text},
};
use serde_json::Value;

use super::readiness::{condition, explanation};

/// Selects the pods of a live workload.
pub(super) fn pods_of(workload: &LiveObject) -> Option<Query> {
    let object = workload.reference();
    let pods = Query::new("v1", "Pod").namespace(object.namespace.as_deref()?);
    let selector = &workload["spec"]["selector"];
    let labels = match object.kind.as_str() {
        _ if !object.runs_pods() => return None,
        "Pod" => return Some(pods.name(&object.name)),
        "ReplicationController" => selector,
        _ => &selector["matchLabels"],
    };
    let expressions = items(&selector["matchExpressions"])
        .iter()
        .map(|expression| {
            let (key, values) = (
                text(&expression["key"]),
                items(&expression["values"]).iter().map(text),
            );
            match text(&expression["operator"]) {
                "Exists" => key.to_owned(),
                "DoesNotExist" => format!("!{key}"),
                operator => format!(
                    "{key} {} ({})",
                    operator.to_lowercase(),
                    values.collect::<Vec<_>>().join(",")
                ),
            }
        });
    let terms: Vec<_> = entries(labels)
        .map(|(key, value)| format!("{key}={}", text(value)))
        .chain(expressions)
        .collect();
    Some(pods.labels(&terms.join(",")))
}

pub(super) fn statuses(pod: &LiveObject) -> impl Iterator<Item = &Value> {
    items(&pod["status"]["initContainerStatuses"])
        .iter()
        .chain(items(&pod["status"]["containerStatuses"]))
}

pub(super) fn has_never_started(pod: &LiveObject) -> bool {
    pod["status"]["phase"] == "Pending"
        && statuses(pod).all(|status| status["state"]["running"].is_null())
}

/// The broken pods of an earlier revision of a StatefulSet. Its controller waits for them to become ready before it
/// replaces them, so the revision that would mend them never rolls out unless they are deleted.
pub(super) fn blocking_rollout<'a>(
    workload: &LiveObject,
    pods: &'a [LiveObject],
) -> Vec<&'a LiveObject> {
    let (status, strategy) = (&workload["status"], &workload["spec"]["updateStrategy"]);
    let replaces_all = workload["kind"] == "StatefulSet"
        && strategy["type"] == "RollingUpdate"
        && strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0) == 0
        && status["observedGeneration"].as_i64() == workload.metadata().generation;
    let is_blocking = |pod: &&LiveObject| {
        let is_broken = has_never_started(pod)
            || statuses(pod)
                .any(|status| status["state"]["waiting"]["reason"] == "CrashLoopBackOff");
        pod.owner_references()
            .iter()
            .any(|parent| parent.uid == workload.uid())
            && pod.label("controller-revision-hash") != status["updateRevision"].as_str()
            && is_broken
            && !pod.is_terminating()
    };
    pods.iter()
        .filter(|_| replaces_all)
        .filter(is_blocking)
        .collect()
}

/// Why a pod is not ready.
pub(super) struct PodFault<'a> {
    pub(super) description: String,
    /// The container at fault, if it has run and so has a log.
    pub(super) log_of: Option<&'a str>,
}

pub(super) fn fault_of(pod: &LiveObject) -> Option<PodFault<'_>> {
    let name = &pod.reference().name;
    let is_fine =
        |status: &&Value| status["ready"] == true || status["state"]["terminated"]["exitCode"] == 0;
    if let Some(status) = statuses(pod).find(|status| !is_fine(status)) {
        let (container, state) = (text(&status["name"]), &status["state"]);
        let exit = [&state["terminated"], &status["lastState"]["terminated"]]
            .into_iter()
            .find(|exit| exit.is_object());
        let waiting = state["waiting"]
            .is_object()
            .then(|| explanation(&state["waiting"]));
        let exited = exit.map(|exit| {
            format!(
                "exited with code {} ({})",
                exit["exitCode"],
                text(&exit["reason"])
            )
        });
        let running = state["running"]
            .is_object()
            .then(|| "running, but not ready".to_owned());
        let has_log = exit.is_some() || running.is_some();
        let states: Vec<_> = [running, waiting, exited].into_iter().flatten().collect();
        let description = format!("Pod {name}, container {container}: {}", states.join("; "));
        return Some(PodFault {
            description,
            log_of: has_log.then_some(container),
        });
    }
    let unmet = ["PodScheduled", "Ready"]
        .into_iter()
        .filter_map(|name| condition(pod, name))
        .find(|found| found["status"] != "True");
    let reason = match (text(&pod["status"]["phase"]), unmet) {
        ("Succeeded", _) | ("Running", None) => return None,
        ("Failed", _) => explanation(&pod["status"]),
        (_, Some(unmet)) => explanation(unmet),
        (phase, None) => phase.to_owned(),
    };
    Some(PodFault {
        description: format!("Pod {name}: {reason}"),
        log_of: None,
    })
}
