//! Whether an object is ready, from the object alone. The rules are those of Helm 4's watcher, which are kstatus's.

use kube_client::{
    LiveObject, ObjectRef,
    json::{items, text},
};
use serde_json::Value;

/// What counts as ready.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Readiness {
    /// Workloads have rolled out and Jobs have started.
    #[default]
    Ready,
    /// Workloads have rolled out and Jobs have finished.
    JobsComplete,
    /// Jobs and Pods have finished; nothing else is waited for.
    Hook,
    /// Everything counts as ready.
    Skip,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ready,
    /// It is not ready yet, for this reason.
    Pending(String),
    /// It will never be ready, for this reason.
    Failed(String),
}

impl Verdict {
    fn unless(is_pending: bool, reason: impl FnOnce() -> String) -> Self {
        if is_pending {
            Self::Pending(reason())
        } else {
            Self::Ready
        }
    }

    /// This verdict, or the next if this one is `Ready`.
    pub(super) fn and(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::Ready { next() } else { self }
    }
}

/// Whether an object can be anything but ready.
pub(crate) fn has_readiness(json: &Value) -> bool {
    let object = ObjectRef::of(json);
    !object.is_built_in()
        || object.runs_pods()
        || object.is_crd()
        || object.is("", "PersistentVolumeClaim")
        || is_load_balancer(json)
}

fn is_load_balancer(json: &Value) -> bool {
    json["apiVersion"] == "v1"
        && json["kind"] == "Service"
        && json["spec"]["type"] == "LoadBalancer"
}

pub(super) fn lacks_address(live: &LiveObject) -> bool {
    is_load_balancer(live.json())
        && items(&live["status"]["loadBalancer"]["ingress"]).is_empty()
        && items(&live["spec"]["externalIPs"]).is_empty()
}

/// Judges a live object.
pub fn readiness(live: &LiveObject, wanted: Readiness) -> Verdict {
    let object = live.reference();
    match (wanted, object.group(), object.kind.as_str()) {
        (Readiness::Hook | Readiness::JobsComplete, "batch", "Job") => job(live, true),
        (Readiness::Hook, "", "Pod") => pod(live, true),
        (Readiness::Hook | Readiness::Skip, ..) => Verdict::Ready,
        _ if !has_readiness(live.json()) => Verdict::Ready,
        _ if live.is_terminating() => Verdict::Pending("it is being deleted".into()),
        (_, "batch", "Job") => job(live, false),
        (_, "", "Pod") => pod(live, false),
        (_, "", "Service") => Verdict::unless(lacks_address(live), || {
            "its load balancer has no address".into()
        }),
        (_, "", "PersistentVolumeClaim") => {
            Verdict::unless(live["status"]["phase"] != "Bound", || "not bound".into())
        }
        (_, "apps", "Deployment") if live["spec"]["paused"] == true => Verdict::Ready,
        (_, "apps", "Deployment") => observed(live, true).and(|| deployment(live)),
        (_, "apps", "StatefulSet") => observed(live, true).and(|| stateful_set(live)),
        (_, "apps", "DaemonSet") => observed(live, true).and(|| daemon_set(live)),
        _ if object.runs_pods() => {
            observed(live, true).and(|| replicas(live, &[AVAILABLE], wanted_replicas(live)))
        }
        _ if object.is_crd() => definition(live),
        _ => observed(live, false).and(|| custom(live)),
    }
}

pub(super) fn condition<'a>(live: &'a LiveObject, name: &str) -> Option<&'a Value> {
    items(&live["status"]["conditions"])
        .iter()
        .find(|condition| text(&condition["type"]).eq_ignore_ascii_case(name))
}

pub(super) fn condition_is<'a>(
    live: &'a LiveObject,
    name: &str,
    status: &str,
) -> Option<&'a Value> {
    condition(live, name).filter(|condition| condition["status"] == status)
}

/// The `reason` and `message` of a condition, an event or a container's state.
pub(super) fn explanation(of: &Value) -> String {
    let parts: Vec<_> = [&of["reason"], &of["message"]]
        .map(text)
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect();
    parts.join(": ")
}

pub(super) fn describe_condition(condition: &Value) -> String {
    let state = format!(
        "{} is {}",
        text(&condition["type"]),
        text(&condition["status"])
    );
    match explanation(condition) {
        explanation if explanation.is_empty() => state,
        explanation => format!("{state} ({explanation})"),
    }
}

/// Whether a status or a condition describes an earlier spec.
pub(super) fn is_outdated(status: &Value, live: &LiveObject) -> bool {
    let generations = status["observedGeneration"]
        .as_i64()
        .zip(live.metadata().generation);
    generations.is_some_and(|(observed, current)| observed < current)
}

pub(super) fn observed(live: &LiveObject, is_required: bool) -> Verdict {
    let status = &live["status"];
    let is_unseen =
        is_outdated(status, live) || is_required && status["observedGeneration"].is_null();
    Verdict::unless(is_unseen, || {
        "its controller has not yet seen the change".into()
    })
}

const UPDATED: (&str, &str) = ("updatedReplicas", "updated");
const AVAILABLE: (&str, &str) = ("availableReplicas", "available");

fn count(live: &LiveObject, field: &str) -> i64 {
    live["status"][field].as_i64().unwrap_or(0)
}

pub(super) fn wanted_replicas(live: &LiveObject) -> i64 {
    live["spec"]["replicas"].as_i64().unwrap_or(1)
}

fn replicas(live: &LiveObject, counters: &[(&str, &str)], wanted: i64) -> Verdict {
    let Some((field, word)) = counters
        .iter()
        .find(|(field, _)| count(live, field) < wanted)
    else {
        return Verdict::Ready;
    };
    let cause = condition_is(live, "ReplicaFailure", "True")
        .map(|failure| format!(" ({})", explanation(failure)));
    Verdict::Pending(format!(
        "{} of {wanted} replicas {word}{}",
        count(live, field),
        cause.unwrap_or_default()
    ))
}

fn no_extra_replicas(live: &LiveObject) -> Verdict {
    let extra = count(live, "replicas") - wanted_replicas(live);
    Verdict::unless(extra > 0, || {
        format!("the rollout has not finished: {extra} more replicas than wanted")
    })
}

/// A passed progress deadline is no failure: the pods may be waiting for a node, and the timeout is the user's.
fn deployment(live: &LiveObject) -> Verdict {
    replicas(live, &[AVAILABLE, UPDATED], wanted_replicas(live)).and(|| no_extra_replicas(live))
}

fn stateful_set(live: &LiveObject) -> Verdict {
    let strategy = &live["spec"]["updateStrategy"];
    if strategy["type"] == "OnDelete" {
        return Verdict::Ready;
    }
    let (wanted, partition) = (
        wanted_replicas(live),
        strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0),
    );
    replicas(live, &[("readyReplicas", "ready")], wanted)
        .and(|| replicas(live, &[UPDATED], wanted - partition))
        .and(|| no_extra_replicas(live))
}

fn daemon_set(live: &LiveObject) -> Verdict {
    let counters = [
        ("numberAvailable", "available"),
        ("updatedNumberScheduled", "updated"),
    ];
    let is_manual = live["spec"]["updateStrategy"]["type"] == "OnDelete";
    replicas(
        live,
        if is_manual { &counters[..1] } else { &counters },
        count(live, "desiredNumberScheduled"),
    )
}

fn job(live: &LiveObject, must_finish: bool) -> Verdict {
    if let Some(failure) = condition_is(live, "Failed", "True").filter(|_| must_finish) {
        Verdict::Failed(explanation(failure))
    } else if condition_is(live, "Complete", "True").is_some()
        || live["spec"]["suspend"] == true && !must_finish
    {
        Verdict::Ready
    } else if must_finish {
        Verdict::Pending("not complete".into())
    } else {
        Verdict::unless(live["status"]["startTime"].is_null(), || {
            "not started".into()
        })
    }
}

fn pod(live: &LiveObject, must_finish: bool) -> Verdict {
    match text(&live["status"]["phase"]) {
        "Succeeded" => Verdict::Ready,
        "Failed" => Verdict::Failed("it failed".into()),
        _ if must_finish => Verdict::Pending("not finished".into()),
        _ => Verdict::unless(condition_is(live, "Ready", "True").is_none(), || {
            "not ready".into()
        }),
    }
}

fn definition(live: &LiveObject) -> Verdict {
    match condition_is(live, "NamesAccepted", "False") {
        Some(conflict) => Verdict::Failed(describe_condition(conflict)),
        None => Verdict::unless(condition_is(live, "Established", "True").is_none(), || {
            "not established".into()
        }),
    }
}

/// As in kstatus, only these exact words count, and `Ready=True` holds whichever generation it is about.
fn custom(live: &LiveObject) -> Verdict {
    let find = |name: &str, statuses: &[&str]| {
        let mut conditions = items(&live["status"]["conditions"]).iter();
        conditions.find(|condition| {
            condition["type"] == name && statuses.contains(&text(&condition["status"]))
        })
    };
    if let Some(stalled) = find("Stalled", &["True"]).filter(|stalled| !is_outdated(stalled, live))
    {
        return Verdict::Failed(describe_condition(stalled));
    }
    let unready =
        find("Ready", &["True", "False", "Unknown"]).filter(|ready| ready["status"] != "True");
    find("Reconciling", &["True"])
        .or(unready)
        .map_or(Verdict::Ready, |condition| {
            Verdict::Pending(describe_condition(condition))
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn judge(api_version: &str, kind: &str, spec: &Value, status: &Value) -> Verdict {
        let live = json!({"apiVersion": api_version, "kind": kind, "metadata": {"generation": 2}, "spec": spec, "status": status});
        readiness(&LiveObject::new(live).unwrap(), Readiness::Ready)
    }

    #[test]
    fn a_deployment_is_ready_when_only_new_replicas_remain() {
        let is_ready = |generation, all, updated, available| {
            let status = json!({"observedGeneration": generation, "replicas": all, "updatedReplicas": updated, "availableReplicas": available});
            judge("apps/v1", "Deployment", &json!({"replicas": 2}), &status) == Verdict::Ready
        };
        assert!(is_ready(2, 2, 2, 2));
        assert!(
            !is_ready(1, 2, 2, 2)
                && !is_ready(2, 3, 2, 2)
                && !is_ready(2, 2, 1, 2)
                && !is_ready(2, 2, 2, 1)
        );
    }

    #[test]
    fn a_partition_leaves_replicas_behind() {
        let spec = json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}});
        let status = json!({"observedGeneration": 2, "replicas": 3, "readyReplicas": 3, "updatedReplicas": 1});
        assert_eq!(
            judge("apps/v1", "StatefulSet", &spec, &status),
            Verdict::Ready
        );
    }

    #[test]
    fn a_custom_resource_goes_by_its_current_conditions() {
        let verdict = |name, status, generation| {
            let conditions = json!({"conditions": [{"type": name, "status": status, "observedGeneration": generation}]});
            judge("example.com/v1", "Widget", &Value::Null, &conditions)
        };
        assert_eq!(verdict("Ready", "True", 2), Verdict::Ready);
        assert_eq!(verdict("Ready", "True", 1), Verdict::Ready);
        assert_eq!(verdict("Ready", "Degraded", 2), Verdict::Ready);
        assert_eq!(verdict("ready", "False", 2), Verdict::Ready);
        assert!(matches!(
            verdict("Ready", "Unknown", 2),
            Verdict::Pending(_)
        ));
        assert!(matches!(verdict("Ready", "False", 2), Verdict::Pending(_)));
        assert!(matches!(verdict("Stalled", "True", 2), Verdict::Failed(_)));
        assert_eq!(verdict("Stalled", "True", 1), Verdict::Ready);
    }
}
