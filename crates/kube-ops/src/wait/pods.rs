//! What a workload's pods say about its rollout.

use std::time::Duration;

use serde_json::Value;

use super::readiness::{condition, explanation};
use crate::{
    ObjectRef, Query,
    object::{entries, items, text},
};

/// Longer than the kubelet's first pause, so that an image pushed a moment late gets its second pull.
const SECOND_PULL: Duration = Duration::from_secs(12);
/// A registry that hides missing repositories behind a refusal may also be waiting for a new credential.
const NEW_CREDENTIAL: Duration = Duration::from_mins(1);

/// Selects the pods of a live workload.
pub(super) fn pods_of(workload: &Value) -> Option<Query> {
    let object = ObjectRef::of(workload);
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

fn containers(pod_spec: &Value) -> impl Iterator<Item = &Value> {
    items(&pod_spec["initContainers"])
        .iter()
        .chain(items(&pod_spec["containers"]))
}

fn statuses(pod: &Value) -> impl Iterator<Item = &Value> {
    items(&pod["status"]["initContainerStatuses"])
        .iter()
        .chain(items(&pod["status"]["containerStatuses"]))
}

fn is_leaving(pod: &Value) -> bool {
    pod["metadata"]["deletionTimestamp"].is_string()
}

fn is_pull_failure(waiting: &Value) -> bool {
    matches!(
        text(&waiting["reason"]),
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull"
    )
}

/// The waiting states of the containers that cannot get an image which the workload asks for now.
pub(super) fn pull_failures<'a>(workload: &Value, pods: &'a [Value]) -> Vec<&'a Value> {
    let spec = if workload["kind"] == "Pod" {
        &workload["spec"]
    } else {
        &workload["spec"]["template"]["spec"]
    };
    // New credentials or another pull policy may cure the same image, so an old pod's failure says nothing of them.
    let is_current = |pod: &Value, name: &Value| {
        let pull = |spec: &'_ Value| {
            let container = containers(spec).find(|container| container["name"] == *name)?;
            Some((
                container["image"].clone(),
                container["imagePullPolicy"].clone(),
            ))
        };
        let secrets = items(&pod["spec"]["imagePullSecrets"]);
        pull(spec) == pull(&pod["spec"])
            && items(&spec["imagePullSecrets"])
                .iter()
                .all(|secret| secrets.contains(secret))
    };
    let mut failures = Vec::new();
    for pod in pods.iter().filter(|pod| !is_leaving(pod)) {
        let waiting = statuses(pod)
            .filter(|status| is_current(pod, &status["name"]))
            .map(|status| &status["state"]["waiting"]);
        failures.extend(waiting.filter(|waiting| is_pull_failure(waiting)));
    }
    failures
}

/// How long a pull failure may last before it is final; `None` if time may cure it, as with a rate limit.
pub(super) fn grace_for(waiting: &Value) -> Option<Duration> {
    let message = text(&waiting["message"]).to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    match text(&waiting["reason"]) {
        "InvalidImageName" => Some(Duration::ZERO),
        "ErrImageNeverPull" => Some(SECOND_PULL),
        _ if mentions(&[
            "not found",
            "manifest unknown",
            "name unknown",
            "no match for platform",
        ]) =>
        {
            Some(SECOND_PULL)
        }
        _ if mentions(&["repository does not exist"]) => Some(NEW_CREDENTIAL),
        _ => None,
    }
}

/// The broken pods of an earlier revision of a StatefulSet. Its controller waits for them to become ready before it
/// replaces them, so the revision that would mend them never rolls out unless they are deleted.
pub(super) fn blocking_rollout<'a>(workload: &Value, pods: &'a [Value]) -> Vec<&'a Value> {
    let (status, strategy) = (&workload["status"], &workload["spec"]["updateStrategy"]);
    let replaces_all = workload["kind"] == "StatefulSet"
        && strategy["type"] == "RollingUpdate"
        && strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0) == 0
        && status["observedGeneration"] == workload["metadata"]["generation"];
    let is_blocking = |pod: &&Value| {
        let metadata = &pod["metadata"];
        let revision = &metadata["labels"]["controller-revision-hash"];
        let is_broken = pod["status"]["phase"] == "Pending"
            && statuses(pod).any(|status| is_pull_failure(&status["state"]["waiting"]))
            || statuses(pod)
                .any(|status| status["state"]["waiting"]["reason"] == "CrashLoopBackOff");
        items(&metadata["ownerReferences"])
            .iter()
            .any(|parent| parent["uid"] == workload["metadata"]["uid"])
            && *revision != status["updateRevision"]
            && is_broken
            && !is_leaving(pod)
    };
    pods.iter()
        .filter(|_| replaces_all)
        .filter(is_blocking)
        .collect()
}

/// Why a pod is not ready.
pub(super) struct Trouble<'a> {
    pub(super) description: String,
    /// The container at fault, if it has run and so has a log.
    pub(super) log_of: Option<&'a str>,
}

pub(super) fn trouble(pod: &Value) -> Option<Trouble<'_>> {
    let name = text(&pod["metadata"]["name"]);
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
        return Some(Trouble {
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
    Some(Trouble {
        description: format!("Pod {name}: {reason}"),
        log_of: None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_missing_image_is_final() {
        let grace =
            |message: &str| grace_for(&json!({"reason": "ErrImagePull", "message": message}));
        assert_eq!(
            grace("failed to resolve reference \"a:1\": a:1: not found"),
            Some(SECOND_PULL)
        );
        assert_eq!(grace("429 Too Many Requests"), None);
        assert_eq!(grace("dial tcp: i/o timeout"), None);
        assert_eq!(grace("401 Unauthorized"), None);
    }

    #[test]
    fn an_earlier_revisions_pod_does_not_count() {
        let spec = |image| json!({"containers": [{"name": "app", "image": image}]});
        let status = json!({"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ErrImagePull"}}}]});
        let pods = [json!({"spec": spec("typo"), "status": status})];
        let failures = |image| {
            pull_failures(&json!({"spec": {"template": {"spec": spec(image)}}}), &pods).len()
        };
        assert_eq!((failures("typo"), failures("mended")), (1, 0));
    }
}
