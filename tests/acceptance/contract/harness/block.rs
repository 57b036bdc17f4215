//! A `resource` block, built from a row's arguments.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use super::{Setting, Site, objects};
use crate::contract::rows::Arguments;

/// Arguments are HCL expressions, in which `$name`, `$value` and `$objects` are filled in.
#[derive(Clone)]
#[must_use]
pub(crate) struct Block {
    resource_type: &'static str,
    label: &'static str,
    arguments: BTreeMap<&'static str, String>,
    name: String,
    value: String,
    objects: Vec<Value>,
    lifecycle: String,
    /// Set when the arguments come from a `terraform_data`, which this number updates.
    unknown: Option<u32>,
}

impl Block {
    pub(super) fn new(site: &Site, setting: Setting) -> Self {
        let block = Self {
            resource_type: site.row.resource_type,
            label: "it",
            arguments: BTreeMap::new(),
            name: json!(site.name()).to_string(),
            value: json!(site.spell(setting)).to_string(),
            objects: vec![objects::deployment("web", testbed::image::READY)],
            lifecycle: String::new(),
            unknown: None,
        };
        block.with_all(site.row.arguments)
    }

    pub(crate) fn address(&self) -> String {
        format!("{}.{}", self.resource_type, self.label)
    }

    pub(crate) fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub(crate) fn with(mut self, argument: &'static str, expression: impl fmt::Display) -> Self {
        self.arguments.insert(argument, expression.to_string());
        self
    }

    /// The expression `null` takes an argument away.
    pub(crate) fn with_all(self, arguments: Arguments) -> Self {
        arguments
            .iter()
            .fold(self, |block, (argument, expression)| {
                block.with(argument, expression)
            })
    }

    pub(crate) fn on_drift(self, policy: &str) -> Self {
        self.with("on_drift", json!(policy))
    }

    /// Changes an argument that has no bearing on the objects.
    pub(crate) fn with_another_timeout(self) -> Self {
        self.with("timeout", 200)
    }

    /// Adds to the objects of a resource that takes any.
    pub(crate) fn with_objects(mut self, objects: impl IntoIterator<Item = Value>) -> Self {
        self.objects.extend(objects);
        self
    }

    /// Leaves only the ConfigMap and these objects.
    pub(crate) fn with_only(self, objects: impl IntoIterator<Item = Value>) -> Self {
        Self {
            objects: objects.into_iter().collect(),
            ..self
        }
    }

    /// Takes `$value` from an expression.
    pub(crate) fn value_from(self, expression: &str) -> Self {
        Self {
            value: expression.to_owned(),
            ..self
        }
    }

    pub(crate) fn lifecycle(self, body: impl Into<String>) -> Self {
        Self {
            lifecycle: body.into(),
            ..self
        }
    }

    /// Makes every argument unknown in the first plan that has this `revision`.
    pub(crate) fn unknown(self, revision: u32) -> Self {
        Self {
            unknown: Some(revision),
            ..self
        }
    }

    /// The block, and an `import` block for it.
    pub(crate) fn importing(&self, id: &str) -> String {
        format!(
            "{self}import {{\nto = {}\nid = {}\n}}\n",
            self.address(),
            json!(id)
        )
    }

    fn fill_in(&self, expression: &str) -> String {
        let documents: Vec<_> = self.objects.iter().map(go_yaml::to_string).collect();
        expression
            .replace("$name", &self.name)
            .replace("$value", &self.value)
            .replace("$objects", &json!(documents.join("---\n")).to_string())
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            resource_type,
            label,
            lifecycle,
            ..
        } = self;
        let lines = |expression_of: &dyn Fn(&str, &str) -> String| {
            let line = |(argument, expression): (&&str, &String)| {
                format!("{argument} = {}", expression_of(argument, expression))
            };
            self.arguments
                .iter()
                .map(line)
                .collect::<Vec<_>>()
                .join("\n")
        };
        let mut body = lines(&|_, expression| self.fill_in(expression));
        if let Some(revision) = self.unknown {
            writeln!(
                f,
                "resource \"terraform_data\" \"{label}\" {{\ninput = {{\nrevision = {revision}\n{body}\n}}\n}}"
            )?;
            body = lines(&|argument, _| format!("terraform_data.{label}.output.{argument}"));
        }
        writeln!(
            f,
            "resource \"{resource_type}\" \"{label}\" {{\n{body}\nlifecycle {{\n{lifecycle}\n}}\n}}"
        )
    }
}
