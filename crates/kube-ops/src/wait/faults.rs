//! Why a pod is not ready, or has not finished, from its status alone.

use kube_client::{
    LiveObject,
    json::{items, text},
};
use serde_json::Value;

use super::{
    pods::statuses,
    readiness::{condition, condition_is, explanation},
};

/// How likely a fault is to be the cause of the others, most likely first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Severity {
    Crashed,
    CannotStart,
    Unready,
    /// Nothing is known to be wrong. The container is starting, or has yet to finish its work.
    Busy,
}

pub(super) struct Fault<'a> {
    pub(super) severity: Severity,
    pub(super) description: String,
    /// The log that may explain it.
    pub(super) run: Option<Run<'a>>,
}

/// One run of a container.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub(super) container: &'a str,
    /// Whether the container has been restarted since.
    pub(super) is_previous: bool,
}

/// The faults of a pod, the most severe first.
pub(super) fn faults(pod: &LiveObject) -> Vec<Fault<'_>> {
    let mut faults: Vec<_> = statuses(pod)
        .filter_map(|status| container_fault(pod, status))
        .collect();
    // An evicted pod's containers show only that they were killed.
    if faults.is_empty()
        || pod["status"]["phase"] == "Failed" && pod["status"]["reason"].is_string()
    {
        faults.splice(..0, pod_fault(pod));
    }
    faults.sort_by_key(|fault| fault.severity);
    if faults
        .first()
        .is_some_and(|worst| worst.severity != Severity::Busy)
    {
        faults.retain(|fault| fault.severity != Severity::Busy);
    }
    faults
}

fn container_fault<'a>(pod: &LiveObject, status: &'a Value) -> Option<Fault<'a>> {
    let (container, state) = (text(&status["name"]), &status["state"]);
    let (exit, last_exit) = (&state["terminated"], &status["lastState"]["terminated"]);
    let is_init = items(&pod["spec"]["initContainers"])
        .iter()
        .any(|init| init["name"] == container);
    let must_finish = pod["spec"]["restartPolicy"] != "Always";
    let has_restarted = last_exit.is_object();
    let then = if has_restarted {
        format!("; its last run {}", describe_exit(last_exit))
    } else {
        String::new()
    };

    let (severity, description, is_previous) = if exit.is_object() {
        if exit["exitCode"] == 0 && (is_init || must_finish) {
            return None;
        } else if pod.is_terminating() && has_restarted {
            // The present run ended only because the pod is being deleted.
            (Severity::Crashed, describe_exit(last_exit), Some(true))
        } else {
            (Severity::Crashed, describe_exit(exit), Some(false))
        }
    } else if state["waiting"].is_object() {
        let severity = match text(&state["waiting"]["reason"]) {
            "CrashLoopBackOff" => Severity::Crashed,
            "ContainerCreating" | "PodInitializing" => Severity::Busy,
            _ => Severity::CannotStart,
        };
        // Until the restart, the kubelet serves the last run's log as the current one.
        (
            severity,
            explanation(&state["waiting"]) + &then,
            has_restarted.then_some(false),
        )
    } else if status["ready"] != true {
        let severity = if has_restarted {
            Severity::Crashed
        } else {
            Severity::Unready
        };
        let now = if is_init {
            "still running"
        } else {
            "running, but not ready"
        };
        (severity, format!("{now}{then}"), Some(has_restarted))
    } else if has_restarted && (must_finish || condition_is(pod, "Ready", "True").is_none()) {
        // A container without a probe is ready for a moment before each crash.
        (Severity::Unready, format!("running{then}"), Some(true))
    } else if must_finish && !is_init {
        (Severity::Busy, "still running".to_owned(), Some(false))
    } else {
        return None;
    };
    Some(Fault {
        severity,
        description: format!(
            "Pod {}, container {container}: {description}",
            pod.reference().name
        ),
        run: is_previous.map(|is_previous| Run {
            container,
            is_previous,
        }),
    })
}

fn describe_exit(exit: &Value) -> String {
    format!(
        "exited with code {} ({})",
        exit["exitCode"],
        explanation(exit)
    )
}

fn pod_fault(pod: &LiveObject) -> Option<Fault<'static>> {
    let unmet = ["PodScheduled", "Ready"]
        .into_iter()
        .filter_map(|name| condition(pod, name))
        .find(|found| found["status"] != "True");
    let (severity, reason) = match (text(&pod["status"]["phase"]), unmet) {
        ("Succeeded", _) | ("Running", None) => return None,
        ("Failed", _) => (Severity::Crashed, explanation(&pod["status"])),
        (_, Some(unmet)) => (Severity::CannotStart, explanation(unmet)),
        (phase, None) => (Severity::Busy, phase.to_owned()),
    };
    Some(Fault {
        severity,
        description: format!("Pod {}: {reason}", pod.reference().name),
        run: None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(restart_policy: &str, statuses: &Value) -> LiveObject {
        let status = json!({"phase": "Running", "containerStatuses": statuses});
        LiveObject::new(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"restartPolicy": restart_policy}, "status": status})).unwrap()
    }

    #[test]
    fn a_crash_comes_first_and_its_log_is_that_of_the_run_that_failed() {
        let crash = json!({"terminated": {"exitCode": 2, "reason": "Error"}});
        let exporter = json!({"name": "exporter", "state": {"running": {}}});
        for (state, is_previous) in [
            (json!({"running": {}}), true),
            (crash.clone(), false),
            (json!({"waiting": {"reason": "CrashLoopBackOff"}}), false),
        ] {
            let pod = pod(
                "Always",
                &json!([exporter, {"name": "server", "state": state, "lastState": crash}]),
            );
            let runs: Vec<_> = faults(&pod)
                .iter()
                .filter_map(|fault| fault.run)
                .map(|run| (run.container, run.is_previous))
                .collect();
            assert_eq!(runs, [("server", is_previous), ("exporter", false)]);
        }
    }

    #[test]
    fn a_ready_container_is_at_fault_only_if_it_should_finish() {
        let ready = json!([{"name": "work", "ready": true, "state": {"running": {}}}]);
        assert!(faults(&pod("Always", &ready)).is_empty());
        assert_eq!(
            faults(&pod("Never", &ready))[0].description,
            "Pod p, container work: still running"
        );
    }
}
