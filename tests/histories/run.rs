//! What one run of the CLI planned and said, read from its `-json` output.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;
use testbed::{Output, text};

use crate::catalogue::Resource;

#[derive(Clone, Default)]
pub(crate) struct Run {
    pub(crate) succeeded: bool,
    /// Terraform's words, such as `create` and `replace`. A renamed resource has two.
    pub(crate) actions: BTreeMap<Resource, BTreeSet<String>>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) errors: Vec<Diagnostic>,
}

#[derive(Clone)]
pub(crate) struct Diagnostic {
    pub(crate) resource: Option<Resource>,
    pub(crate) text: String,
}

impl Run {
    pub(crate) fn read(output: &Output) -> Self {
        let mut run = Self {
            succeeded: output.success(),
            ..Self::default()
        };
        for message in output
            .stdout
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        {
            let (change, diagnostic) = (&message["change"], &message["diagnostic"]);
            if message["type"] == "planned_change"
                && let Some(resource) = Resource::at(text(&change["resource"]["addr"]))
                && !matches!(text(&change["action"]), "noop" | "move")
            {
                run.actions
                    .entry(resource)
                    .or_default()
                    .insert(text(&change["action"]).to_owned());
            }
            if message["type"] == "diagnostic"
                && diagnostic["summary"] != "Provider development overrides are in effect"
            {
                let list = if diagnostic["severity"] == "error" {
                    &mut run.errors
                } else {
                    &mut run.warnings
                };
                let text = format!(
                    "{}\n{}",
                    text(&diagnostic["summary"]),
                    text(&diagnostic["detail"])
                );
                list.push(Diagnostic {
                    resource: Resource::at(testbed::text(&diagnostic["address"])),
                    text,
                });
            }
        }
        if !run.succeeded && !output.stderr.is_empty() {
            run.errors.push(Diagnostic {
                resource: None,
                text: output.stderr.clone(),
            });
        }
        run
    }

    pub(crate) fn changes(&self, resource: Resource) -> bool {
        self.actions.contains_key(&resource)
    }

    pub(crate) fn plans(&self, resource: Resource, action: &str) -> bool {
        self.actions
            .get(&resource)
            .is_some_and(|actions| actions.contains(action))
    }

    pub(crate) fn destroys(&self, resource: Resource) -> bool {
        self.plans(resource, "delete") || self.plans(resource, "replace")
    }

    pub(crate) fn creates(&self, resource: Resource) -> bool {
        self.plans(resource, "create") || self.plans(resource, "replace")
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  Planned: {:?}", self.actions)?;
        for (severity, diagnostics) in [("Warning", &self.warnings), ("Error", &self.errors)] {
            for diagnostic in diagnostics {
                writeln!(
                    f,
                    "  {severity}: {}",
                    diagnostic
                        .text
                        .trim()
                        .replace("\n\n", "\n")
                        .replace('\n', "\n    ")
                )?;
            }
        }
        write!(
            f,
            "  {}",
            if self.succeeded {
                "It succeeded."
            } else {
                "It failed."
            }
        )
    }
}
