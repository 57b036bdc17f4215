//! A saved plan.

use std::ops::Deref;
use std::sync::OnceLock;

use serde_json::Value;

use super::Workspace;
use crate::Output;
use crate::api::{items, text};
use crate::namespace::unique_name;

const HAS_CHANGES: i32 = 2;

/// A saved plan, which also stands for what the `plan` command printed.
pub struct Plan<'a> {
    workspace: &'a Workspace,
    file: String,
    output: Output,
    json: OnceLock<Value>,
}

impl Workspace {
    #[track_caller]
    pub fn plan(&self) -> Plan<'_> {
        let file = unique_name("plan");
        let output = self.run(&["plan", "-detailed-exitcode", "-out", &file]);
        assert!(
            matches!(output.code, Some(0 | HAS_CHANGES)),
            "expected a plan from {output}"
        );
        Plan {
            workspace: self,
            file,
            output,
            json: OnceLock::new(),
        }
    }
}

impl Plan<'_> {
    pub fn is_empty(&self) -> bool {
        self.output.code != Some(HAS_CHANGES)
    }

    /// What `show -json` prints. The first call runs the CLI.
    pub fn json(&self) -> &Value {
        self.json.get_or_init(|| {
            self.workspace
                .run(&["show", "-json", &self.file])
                .assert_success()
                .json()
        })
    }

    /// Such as `["update"]` or `["delete", "create"]`.
    #[track_caller]
    pub fn actions(&self, address: &str) -> Vec<String> {
        items(&self.change(address)["actions"])
            .iter()
            .map(|action| text(action).to_owned())
            .collect()
    }

    /// A resource's planned attributes, less the unknown ones.
    #[track_caller]
    pub fn after(&self, address: &str) -> Value {
        self.change(address)["after"].clone()
    }

    #[track_caller]
    pub fn apply(&self) -> Output {
        self.workspace.run(&["apply", &self.file]).assert_success()
    }

    #[track_caller]
    pub fn apply_error(&self) -> Output {
        self.workspace.run(&["apply", &self.file]).assert_failure()
    }

    #[track_caller]
    fn change(&self, address: &str) -> &Value {
        let changes = items(&self.json()["resource_changes"]);
        let Some(resource) = changes.iter().find(|change| change["address"] == address) else {
            panic!("no {address} in the plan from {}", self.output);
        };
        &resource["change"]
    }
}

impl Deref for Plan<'_> {
    type Target = Output;

    fn deref(&self) -> &Output {
        &self.output
    }
}
