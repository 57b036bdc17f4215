//! Reads a value into a model, and notes each thing wrong with it at its own path.

use std::fmt::{Debug, Display};
use std::ops::RangeBounds;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::Model;
use crate::diagnostic::Diagnostic;
use crate::path::{AttributePath, Step};
use crate::schema::listed;
use crate::value::Value;

#[derive(Default)]
pub struct Decoder {
    path: AttributePath,
    problems: Vec<Diagnostic>,
    /// Stored values are spared the rules, so that a stricter release can still read them.
    enforces_rules: bool,
}

impl Decoder {
    pub(crate) fn for_configuration() -> Self {
        Self {
            enforces_rules: true,
            ..Self::default()
        }
    }

    pub(crate) fn into_problems(self) -> Vec<Diagnostic> {
        self.problems
    }

    /// Reads a value that has to be wholly known and valid.
    pub(crate) fn whole<T: Model>(mut self, value: &Value) -> Result<T> {
        self.value(value)
            .ok_or_else(|| match self.problems.into_iter().next() {
                Some(problem) => problem.into(),
                None => anyhow!("Terraform sent an unknown value where it promises a known one"),
            })
    }

    pub(crate) fn value<T: Model>(&mut self, value: &Value) -> Option<T> {
        match value.bare() {
            Value::Unknown => None,
            Value::Null => T::null().or_else(|| self.reject("It must not be null.")),
            known => T::decode(known, self),
        }
    }

    pub(crate) fn within<T>(&mut self, step: Step, read: impl FnOnce(&mut Self) -> T) -> T {
        self.path.0.push(step);
        let result = read(self);
        self.path.0.pop();
        result
    }

    /// Reads an attribute of `object`, or takes `absent()` if it is null, and checks it with `rule`.
    pub fn attribute<T: Model>(
        &mut self,
        object: &Value,
        name: &'static str,
        absent: fn() -> Option<T>,
        rule: fn(&T) -> Result<(), String>,
    ) -> Option<T> {
        let member = object.member(name);
        if let Some(absent) = member.is_null().then(absent).flatten() {
            return Some(absent);
        }
        self.within(Step::Attribute(name), |decoder| {
            let value = decoder.value(member)?;
            match decoder.enforces_rules.then(|| rule(&value)) {
                Some(Err(problem)) => decoder.reject(problem),
                _ => Some(value),
            }
        })
    }

    /// Checks a type's own rule, whose error may point at one of the type's fields.
    pub fn check<T>(&mut self, value: T, rule: impl FnOnce(&T) -> Result<()>) -> Option<T> {
        let Some(Err(error)) = self.enforces_rules.then(|| rule(&value)) else {
            return Some(value);
        };
        let mut problem = Diagnostic::from(error);
        let path = problem
            .path
            .take()
            .unwrap_or_default()
            .within(self.path.clone());
        self.problems.push(problem.at(path));
        None
    }

    pub fn parse<T: FromStr<Err: Display>>(&mut self, value: &Value) -> Option<T> {
        self.text(value)?
            .parse()
            .map_or_else(|problem| self.reject(format!("{problem:#}")), Some)
    }

    pub fn text<'a>(&mut self, value: &'a Value) -> Option<&'a Arc<str>> {
        match value {
            Value::String(text) => Some(text),
            _ => self.reject("It must be a string."),
        }
    }

    pub fn reject_choice<T: Model>(&mut self, given: &str) -> Option<T> {
        self.reject(format!(
            "It must be one of {}, not {given:?}.",
            listed(T::CHOICES)
        ))
    }

    /// The rule behind a `range` mark. `words` describes the range.
    pub fn in_range<T: PartialOrd + Debug>(
        value: &T,
        range: &impl RangeBounds<T>,
        words: &str,
    ) -> Result<(), String> {
        if range.contains(value) {
            Ok(())
        } else {
            Err(format!("It must be {words}, not {value:?}."))
        }
    }

    pub(crate) fn reject<T>(&mut self, problem: impl Into<String>) -> Option<T> {
        self.note(problem.into());
        None
    }

    fn note(&mut self, problem: String) {
        let summary = format!("Invalid value for {}", self.path);
        self.problems.push(
            Diagnostic::new(summary.trim_end_matches(" for "))
                .detail(problem)
                .at(self.path.clone()),
        );
    }
}
