//! State, read from its file so that no CLI has to run.

use std::fs;

use serde_json::Value;

use super::Workspace;
use crate::api::{items, text};

impl Workspace {
    /// Empty before the first apply.
    pub fn state_text(&self) -> String {
        fs::read_to_string(self.path().join("terraform.tfstate")).unwrap_or_default()
    }

    /// Null before the first apply.
    pub fn state(&self) -> Value {
        match self.state_text().as_str() {
            "" => Value::Null,
            state => serde_json::from_str(state).expect("the state file is JSON"),
        }
    }

    #[track_caller]
    pub fn output(&self, name: &str) -> Value {
        let outputs = &self.state()["outputs"];
        assert!(
            outputs[name].is_object(),
            "no output {name} among {outputs}"
        );
        outputs[name]["value"].clone()
    }

    /// What `state list` would print.
    pub fn addresses(&self) -> Vec<String> {
        self.instances()
            .into_iter()
            .map(|(address, _)| address)
            .collect()
    }

    #[track_caller]
    pub fn attributes(&self, address: &str) -> Value {
        let Some((_, attributes)) = self
            .instances()
            .into_iter()
            .find(|(found, _)| found == address)
        else {
            panic!("no {address} among {:?}", self.addresses());
        };
        attributes
    }

    fn instances(&self) -> Vec<(String, Value)> {
        let mut instances = Vec::new();
        for resource in items(&self.state()["resources"]) {
            let mode = if resource["mode"] == "data" {
                "data"
            } else {
                ""
            };
            let parts = [
                text(&resource["module"]),
                mode,
                text(&resource["type"]),
                text(&resource["name"]),
            ];
            let name = parts
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join(".");
            instances.extend(items(&resource["instances"]).iter().map(|instance| {
                let index = instance.get("index_key").map(|key| format!("[{key}]"));
                (
                    name.clone() + &index.unwrap_or_default(),
                    instance["attributes"].clone(),
                )
            }));
        }
        instances
    }
}
