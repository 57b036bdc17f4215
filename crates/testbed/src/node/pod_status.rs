//! The status that a kubelet writes for a pod in each phase of its life.

use serde_json::{Value, json};

use super::ADDRESS;
use crate::api::{items, text};
use crate::events::now;

#[derive(Clone, Copy)]
pub(super) enum State<'a> {
    Waiting { reason: &'a str, message: &'a str },
    Unready,
    Ready,
    Exited(i32),
}

/// One container's state, where it differs from the others'.
#[derive(Clone, Copy)]
pub(super) struct Report<'a> {
    pub(super) container: &'a str,
    pub(super) state: State<'a>,
    pub(super) restarts: u32,
}

pub(super) fn unschedulable(message: &str) -> Value {
    json!({"phase": "Pending", "conditions": [{
        "type": "PodScheduled",
        "status": "False",
        "reason": "Unschedulable",
        "message": message,
        "lastTransitionTime": now(),
    }]})
}

/// The state of a container that nothing is wrong with.
pub(super) fn healthy(pod: &Value) -> State<'static> {
    if pod["spec"]["restartPolicy"] == "Always" {
        State::Ready
    } else {
        State::Exited(0)
    }
}

/// The status of a scheduled pod whose containers are healthy, but for the reported one.
pub(super) fn scheduled(pod: &Value, address: &str, report: Report) -> Value {
    let spec = &pod["spec"];
    let is_reported = |container: &Value| container["name"] == report.container;
    let initializing = items(&spec["initContainers"]).iter().any(is_reported)
        && !matches!(report.state, State::Ready | State::Exited(0));
    let statuses = |list: &str, usual: State| -> Vec<Value> {
        let status = |container| {
            if is_reported(container) {
                container_status(container, report.state, report.restarts)
            } else {
                container_status(container, usual, 0)
            }
        };
        items(&spec[list]).iter().map(status).collect()
    };
    let usual = if initializing {
        State::Waiting {
            reason: "PodInitializing",
            message: "",
        }
    } else {
        healthy(pod)
    };
    let phase = match (report.state, usual) {
        (State::Exited(1..), _) => "Failed",
        (_, State::Waiting { .. }) => "Pending",
        (State::Waiting { .. }, _) if report.restarts == 0 => "Pending",
        (State::Exited(_), State::Exited(_)) => "Succeeded",
        _ => "Running",
    };
    let ready = phase == "Running" && matches!(report.state, State::Ready | State::Exited(0));

    let gates = items(&spec["readinessGates"])
        .iter()
        .map(|gate| (text(&gate["conditionType"]), true));
    let conditions: Vec<_> = [
        ("PodScheduled", true),
        ("Initialized", !initializing),
        ("ContainersReady", ready),
        ("Ready", ready),
    ]
    .into_iter()
    .chain(gates)
    .map(|(kind, holds)| {
        let status = if holds { "True" } else { "False" };
        json!({"type": kind, "status": status, "lastTransitionTime": now()})
    })
    .collect();

    json!({
        "phase": phase,
        "conditions": conditions,
        "startTime": pod["metadata"]["creationTimestamp"],
        "hostIP": ADDRESS,
        "hostIPs": [{"ip": ADDRESS}],
        "podIP": address,
        "podIPs": [{"ip": address}],
        "initContainerStatuses": statuses("initContainers", State::Exited(0)),
        "containerStatuses": statuses("containers", usual),
    })
}

fn container_status(container: &Value, state: State, restarts: u32) -> Value {
    let id = format!("simulated://{}", text(&container["name"]));
    let exited = |code| {
        json!({"terminated": {
            "exitCode": code,
            "reason": if code == 0 { "Completed" } else { "Error" },
            "startedAt": now(),
            "finishedAt": now(),
            "containerID": id,
        }})
    };
    json!({
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": matches!(state, State::Ready),
        "started": matches!(state, State::Ready | State::Unready),
        "restartCount": restarts,
        "lastState": if restarts == 0 { json!({}) } else { exited(1) },
        "state": match state {
            State::Waiting { reason, message } => {
                json!({"waiting": {"reason": reason, "message": message}})
            }
            State::Unready | State::Ready => json!({"running": {"startedAt": now()}}),
            State::Exited(code) => exited(code),
        },
    })
}
