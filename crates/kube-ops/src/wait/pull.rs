//! Recognises images that cannot be pulled, which is the one cause of a slow rollout that waiting does not fix.

use std::{collections::HashMap, time::Duration};

use kube_client::{
    LiveObject, Session,
    json::{items, text},
};
use serde_json::Value;
use tokio::time::Instant;

use super::{events::events_of, pods::statuses};

/// The kubelet's second pull comes 10 to 16 s after its first, so an image that is pushed a moment late still arrives.
const PULLS_OF_MISSING_IMAGE: i64 = 2;
/// A registry that hides missing repositories behind a refusal may also be waiting for a new credential.
const PULLS_OF_HIDDEN_IMAGE: i64 = 3;
const COUNT_AGAIN_AFTER: Duration = Duration::from_secs(1);

/// Counts a workload's failed pulls. Only events show them, since a pod's status keeps its last failure all the while.
#[derive(Default)]
pub(super) struct FailedPulls {
    /// How many pulls had failed when each pod was first looked at, by its UID.
    at_first: HashMap<String, i64>,
    counted_at: Option<Instant>,
}

impl FailedPulls {
    /// Whether an image will not arrive. `pods` has the newest first, which is the one that will be pulled again soonest.
    pub(super) async fn are_final(
        &mut self,
        session: &Session,
        workload: &LiveObject,
        pods: &[LiveObject],
    ) -> bool {
        let mut failing = pods.iter().map(|pod| (pod, failures(workload.json(), pod)));
        let Some((pod, failures)) = failing.find(|(_, failures)| !failures.is_empty()) else {
            return false;
        };
        if failures.iter().any(|status| has_invalid_name(status)) {
            return true;
        } else if self
            .counted_at
            .is_some_and(|at| at.elapsed() < COUNT_AGAIN_AFTER)
        {
            return false;
        }
        self.counted_at = Some(Instant::now());
        let Ok(events) = session
            .with_timeout(Duration::ZERO)
            .list(&events_of(pod))
            .await
        else {
            return false;
        };
        let images = failures
            .iter()
            .filter_map(|status| pull_of(&pod["spec"], &status["name"]));
        let counts: Vec<_> = images
            .map(|[image, _]| count_failures(&events, image))
            .collect();
        let total = counts.iter().map(|(count, _)| count).sum();
        // The image may have been pushed since the failures that an earlier apply saw.
        let has_failed_again = total > *self.at_first.entry(pod.uid().to_owned()).or_insert(total);
        has_failed_again
            && counts
                .iter()
                .any(|&(count, limit)| limit.is_some_and(|limit| count >= limit))
    }
}

/// How often the registry has said that it lacks an image, and how often is enough.
fn count_failures(events: &[LiveObject], image: &Value) -> (i64, Option<i64>) {
    let opening = format!("Failed to pull image {image}:");
    let failures = events.iter().filter_map(|event| {
        let (_, cause) = text(&event["message"]).split_once(&opening)?;
        Some((
            event["count"].as_i64().unwrap_or(1),
            pulls_until_final(cause)?,
        ))
    });
    failures.fold((0, None), |(total, most), (count, limit)| {
        (total + count, most.max(Some(limit)))
    })
}

fn has_invalid_name(status: &Value) -> bool {
    let waiting = &status["state"]["waiting"];
    waiting["reason"] == "InvalidImageName"
        || text(&waiting["message"]).contains("invalid reference format")
}

/// The statuses of a pod's containers that cannot get an image which the workload asks for now.
pub(super) fn failures<'a>(workload: &Value, pod: &'a LiveObject) -> Vec<&'a Value> {
    let spec = if workload["kind"] == "Pod" {
        &workload["spec"]
    } else {
        &workload["spec"]["template"]["spec"]
    };
    // New credentials or another pull policy may cure the same image, so an old pod's failure says nothing of them.
    let secrets = items(&pod["spec"]["imagePullSecrets"]);
    if pod.is_terminating()
        || !items(&spec["imagePullSecrets"])
            .iter()
            .all(|secret| secrets.contains(secret))
    {
        return Vec::new();
    }
    let current = statuses(pod)
        .filter(|status| pull_of(spec, &status["name"]) == pull_of(&pod["spec"], &status["name"]));
    current
        .filter(|status| {
            has_invalid_name(status)
                || matches!(
                    text(&status["state"]["waiting"]["reason"]),
                    "ErrImagePull" | "ImagePullBackOff"
                )
        })
        .collect()
}

fn pull_of<'a>(pod_spec: &'a Value, name: &Value) -> Option<[&'a Value; 2]> {
    let mut containers = items(&pod_spec["initContainers"])
        .iter()
        .chain(items(&pod_spec["containers"]));
    containers
        .find(|container| container["name"] == *name)
        .map(|container| [&container["image"], &container["imagePullPolicy"]])
}

/// After how many pulls a failure is final. It is `None` if waiting may fix it, as with a rate limit.
fn pulls_until_final(cause: &str) -> Option<i64> {
    let cause = cause.to_lowercase();
    let is_missing = [
        "not found",
        "manifest unknown",
        "name unknown",
        "no match for platform",
    ]
    .iter()
    .any(|phrase| cause.contains(phrase));
    if is_missing {
        Some(PULLS_OF_MISSING_IMAGE)
    } else {
        cause
            .contains("repository does not exist")
            .then_some(PULLS_OF_HIDDEN_IMAGE)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_pulls_of_a_missing_image_are_counted() {
        let event = |image: &str, cause: &str, count: i64| {
            let message = format!("Failed to pull image {image:?}: {cause}");
            LiveObject::new(json!({"apiVersion": "v1", "kind": "Event", "metadata": {}, "message": message, "count": count})).unwrap()
        };
        let passing = [
            "429 Too Many Requests",
            "dial tcp: i/o timeout",
            "401 Unauthorized",
        ];
        let mut events = Vec::from(passing.map(|cause| event("a:1", cause, 5)));
        assert_eq!(count_failures(&events, &json!("a:1")), (0, None));
        events.extend([
            event("a:1", "a:1: not found", 2),
            event("b:1", "repository does not exist", 1),
        ]);
        assert_eq!(count_failures(&events, &json!("a:1")), (2, Some(2)));
        assert_eq!(count_failures(&events, &json!("b:1")), (1, Some(3)));
    }

    #[test]
    fn an_invalid_name_is_known_by_its_reason_or_its_message() {
        let is_invalid = |reason, message| {
            has_invalid_name(&json!({"state": {"waiting": {"reason": reason, "message": message}}}))
        };
        assert!(
            is_invalid("InvalidImageName", "")
                && is_invalid("ErrImagePull", "invalid reference format")
        );
        assert!(!is_invalid("ErrImagePull", "not found"));
    }

    #[test]
    fn an_earlier_revisions_pod_does_not_count() {
        let spec = |image| json!({"containers": [{"name": "app", "image": image}]});
        let status = json!({"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ErrImagePull"}}}]});
        let pod = LiveObject::new(json!({"metadata": {}, "spec": spec("typo"), "status": status}))
            .unwrap();
        let count =
            |image| failures(&json!({"spec": {"template": {"spec": spec(image)}}}), &pod).len();
        assert_eq!((count("typo"), count("mended")), (1, 0));
    }
}
