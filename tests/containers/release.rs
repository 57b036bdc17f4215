//! A release in a namespace of its own, whose chart is a list of objects.

use std::thread;
use std::time::Duration;

use serde_json::Value;
use testbed::{Chart, Namespace, Output, Running, Workspace, eventually, items, text};

use crate::tofu;

/// The `timeout` of an apply that is to fail by running out of time.
pub(crate) const BRIEFLY: &str = "timeout = 20";
/// The `timeout` of any other apply.
pub(crate) const PATIENCE: Duration = Duration::from_secs(150);

pub(crate) struct Release {
    pub(crate) ns: Namespace,
    pub(crate) tf: Workspace,
}

impl Release {
    pub(crate) fn new(label: &str) -> Self {
        let ns = Namespace::new(label);
        Self { tf: tofu(&ns), ns }
    }

    pub(crate) fn configure(&self, objects: &[Value], arguments: &str) -> &Workspace {
        let add = |chart: Chart, (index, object): (usize, &Value)| {
            chart.template(&format!("{index}.yaml"), object.to_string())
        };
        self.tf
            .chart(&objects.iter().enumerate().fold(Chart::new("app"), add));
        let timeout = if arguments.contains("timeout") {
            String::new()
        } else {
            format!("timeout = {}", PATIENCE.as_secs())
        };
        self.tf.write(format!(
            r#"resource "windlass_helm_release" "app" {{
              name      = "app"
              namespace = var.namespace
              chart     = "./charts/app"
              {timeout}
              {arguments}
            }}"#
        ));
        &self.tf
    }

    #[track_caller]
    pub(crate) fn apply(&self, objects: &[Value]) -> Output {
        self.configure(objects, "").apply()
    }

    /// An apply that must fail before its time is up.
    #[track_caller]
    pub(crate) fn fail_early(&self, objects: &[Value], arguments: &str) -> Output {
        let failure = self.configure(objects, arguments).apply_error();
        assert!(
            failure.elapsed < PATIENCE,
            "expected an early failure from {failure}"
        );
        failure
    }

    /// An apply that must use all of its time, and fail.
    #[track_caller]
    pub(crate) fn time_out(&self, objects: &[Value]) -> Output {
        let failure = self.configure(objects, BRIEFLY).apply_error();
        assert!(
            failure.elapsed >= Duration::from_secs(20),
            "expected a timeout from {failure}"
        );
        failure
    }

    /// Waits until a pod's JSON has this text, and returns the pod.
    #[track_caller]
    pub(crate) fn await_pod(&self, sign: &str) -> Value {
        eventually(&format!("a pod with {sign}"), || {
            self.ns
                .list("pods")
                .into_iter()
                .find(|pod| pod.to_string().contains(sign))
        })
    }

    /// Calls `check` with the pods again and again, until the command has succeeded.
    #[track_caller]
    pub(crate) fn check_pods_during(&self, mut command: Running, check: impl Fn(&[Value])) {
        while command.is_running() {
            check(&self.ns.list("pods"));
            thread::sleep(Duration::from_millis(100));
        }
        command.wait().assert_success();
    }

    /// The status of each revision, according to Helm.
    pub(crate) fn statuses(&self) -> Vec<String> {
        let history = self.ns.helm(&["history", "app", "--output=json"]).json();
        items(&history)
            .iter()
            .map(|revision| text(&revision["status"]).to_owned())
            .collect()
    }
}

pub(crate) fn uid(object: &Value) -> &str {
    text(&object["metadata"]["uid"])
}

pub(crate) fn is_ready(pod: &Value) -> bool {
    let is_met = |condition: &Value| condition["type"] == "Ready" && condition["status"] == "True";
    pod["metadata"]["deletionTimestamp"].is_null()
        && items(&pod["status"]["conditions"]).iter().any(is_met)
}
