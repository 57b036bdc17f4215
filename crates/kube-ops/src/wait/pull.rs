//! Recognises images that cannot be pulled, which is the one cause of a slow rollout that waiting does not fix.

use std::time::Duration;

use kube_client::{
    LiveObject,
    json::{items, text},
};
use serde_json::Value;

use super::pods::statuses;

/// The kubelet starts its second pull within 15 s of the first, so an image pushed a moment late still arrives.
const SECOND_PULL: Duration = Duration::from_secs(16);
/// A registry that hides missing repositories behind a refusal may also be waiting for a new credential.
const NEW_CREDENTIAL: Duration = Duration::from_mins(1);

/// The waiting states of a pod's containers that cannot get an image which the workload asks for now.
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
    let waiting = current.map(|status| &status["state"]["waiting"]);
    waiting
        .filter(|waiting| {
            matches!(
                text(&waiting["reason"]),
                "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName"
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

/// How long a failure may last before it is final. It is `None` if waiting may fix it, as with a rate limit.
pub(super) fn grace_for(waiting: &Value) -> Option<Duration> {
    let message = text(&waiting["message"]).to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    if waiting["reason"] == "InvalidImageName" {
        Some(Duration::ZERO)
    } else if mentions(&[
        "not found",
        "manifest unknown",
        "name unknown",
        "no match for platform",
    ]) {
        Some(SECOND_PULL)
    } else {
        mentions(&["repository does not exist"]).then_some(NEW_CREDENTIAL)
    }
}

/// Whether a pod's events show a pull that has not ended. Its status keeps the last failure all the while.
pub(super) fn is_under_way(events: &[LiveObject]) -> bool {
    let count = |opening: &str| -> i64 {
        let matching = events
            .iter()
            .filter(|event| text(&event["message"]).starts_with(opening));
        matching
            .map(|event| event["count"].as_i64().unwrap_or(1))
            .sum()
    };
    count("Pulling image") > count("Failed to pull image") + count("Successfully pulled image")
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
        for passing in [
            "429 Too Many Requests",
            "dial tcp: i/o timeout",
            "401 Unauthorized",
        ] {
            assert_eq!(grace(passing), None);
        }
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

    #[test]
    fn a_second_pull_is_seen_in_the_events() {
        let events = |pulls| {
            [
                json!({"message": "Pulling image \"a\"", "count": pulls}),
                json!({"message": "Failed to pull image \"a\""}),
            ]
            .map(|event| LiveObject::new(event).unwrap())
        };
        assert!(is_under_way(&events(2)) && !is_under_way(&events(1)));
    }
}
