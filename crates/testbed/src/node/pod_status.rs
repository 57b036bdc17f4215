//! The status that a kubelet writes for a pod.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::ADDRESS;
use super::container::State;
use crate::api::{items, text};
use crate::events::now;

pub(super) fn unschedulable(message: &str) -> Value {
    json!({"phase": "Pending", "conditions": [{
        "type": "PodScheduled",
        "status": "False",
        "reason": "Unschedulable",
        "message": message,
        "lastTransitionTime": now(),
    }]})
}

/// What is known of a scheduled pod.
pub(super) struct Status<'a> {
    pod: &'a Value,
    address: String,
    /// The status of each container whose turn has come, by name.
    containers: BTreeMap<&'a str, Value>,
    conditions: Vec<Value>,
}

impl<'a> Status<'a> {
    pub(super) fn new(pod: &'a Value) -> Self {
        // Endpoints may not be loopback addresses. This range is reserved for documentation, and nothing dials it.
        let address = format!("192.0.2.{}", rand::random_range(1..255));
        Self {
            pod,
            address,
            containers: BTreeMap::new(),
            conditions: Vec::new(),
        }
    }

    pub(super) fn set(&mut self, container: &'a Value, state: &State, restarts: usize) {
        self.containers.insert(
            text(&container["name"]),
            container_status(container, state, restarts),
        );
    }

    /// Whether an init container lets the next one start.
    pub(super) fn has_passed(&self, container: &Value) -> bool {
        self.containers
            .get(text(&container["name"]))
            .is_some_and(|status| status["ready"] == true || exit_code(status) == Some(0))
    }

    pub(super) fn report(&mut self) -> Value {
        let spec = &self.pod["spec"];
        let initializing = State::Waiting {
            reason: "PodInitializing",
            message: String::new(),
        };
        let statuses = |list: &str| -> Vec<Value> {
            let status = |container: &Value| {
                self.containers
                    .get(text(&container["name"]))
                    .cloned()
                    .unwrap_or_else(|| container_status(container, &initializing, 0))
            };
            items(&spec[list]).iter().map(status).collect()
        };
        let (init, mut main) = (statuses("initContainers"), statuses("containers"));
        main.sort_by(|left, right| text(&left["name"]).cmp(text(&right["name"])));

        let is_initialized = items(&spec["initContainers"])
            .iter()
            .all(|container| self.has_passed(container));
        let is_ready = main.iter().all(|status| status["ready"] == true);
        let gates = items(&spec["readinessGates"])
            .iter()
            .map(|gate| (text(&gate["conditionType"]), true));
        let conditions = [
            ("PodScheduled", true),
            ("Initialized", is_initialized),
            ("ContainersReady", is_ready),
            ("Ready", is_ready),
        ];
        self.conditions = conditions
            .into_iter()
            .chain(gates)
            .map(|(kind, holds)| self.condition(kind, holds))
            .collect();

        json!({
            "phase": phase(text(&spec["restartPolicy"]), &init, &main),
            "conditions": self.conditions,
            "startTime": self.pod["metadata"]["creationTimestamp"],
            "hostIP": ADDRESS,
            "hostIPs": [{"ip": ADDRESS}],
            "podIP": self.address,
            "podIPs": [{"ip": self.address}],
            "initContainerStatuses": init,
            "containerStatuses": main,
        })
    }

    /// A condition keeps its time for as long as it does not change.
    fn condition(&self, kind: &str, holds: bool) -> Value {
        let status = if holds { "True" } else { "False" };
        let unchanged = self
            .conditions
            .iter()
            .find(|last| last["type"] == kind && last["status"] == status);
        unchanged
            .cloned()
            .unwrap_or_else(|| json!({"type": kind, "status": status, "lastTransitionTime": now()}))
    }
}

fn phase(restart_policy: &str, init: &[Value], main: &[Value]) -> &'static str {
    let has_failed = |status: &Value| restart_policy == "Never" && exit_code(status) > Some(0);
    let has_succeeded = |status: &Value| exit_code(status) == Some(0);
    let has_never_run = |status: &Value| {
        status["state"]["waiting"].is_object() && status["lastState"]["terminated"].is_null()
    };
    if main.iter().all(has_succeeded) {
        "Succeeded"
    } else if init.iter().any(has_failed)
        || main
            .iter()
            .all(|status| has_failed(status) || has_succeeded(status))
    {
        "Failed"
    } else if main.iter().any(has_never_run) {
        "Pending"
    } else {
        "Running"
    }
}

fn exit_code(status: &Value) -> Option<i64> {
    status["state"]["terminated"]["exitCode"].as_i64()
}

fn container_status(container: &Value, state: &State, restarts: usize) -> Value {
    let exited = |code| {
        json!({"terminated": {
            "exitCode": code,
            "reason": if code == 0 { "Completed" } else { "Error" },
            "startedAt": now(),
            "finishedAt": now(),
            "containerID": format!("simulated://{}", text(&container["name"])),
        }})
    };
    let has_crashed = restarts > 0
        || matches!(
            state,
            State::Waiting {
                reason: "CrashLoopBackOff",
                ..
            }
        );
    json!({
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": matches!(state, State::Running { ready: true }),
        "started": matches!(state, State::Running { .. }),
        "restartCount": restarts,
        "lastState": if has_crashed { exited(1) } else { json!({}) },
        "state": match state {
            State::Waiting { reason, message } => json!({"waiting": {"reason": reason, "message": message}}),
            State::Running { .. } => json!({"running": {"startedAt": now()}}),
            State::Exited(code) => exited(*code),
        },
    })
}
