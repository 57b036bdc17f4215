//! Conditions that the caller waits for.

use serde_json::Value;

use super::{
    Verdict,
    readiness::{condition, describe_condition, is_outdated, observed},
};
use crate::{
    FieldPath, ObjectRef,
    object::{is_empty, spelling, text},
};

/// A test for the objects of a kind, of a name, or both.
#[derive(Clone, Debug)]
pub struct WaitFor {
    pub kind: Option<String>,
    pub name: Option<String>,
    pub test: Test,
}

#[derive(Clone, Debug)]
pub enum Test {
    /// An entry of `status.conditions` that describes the current spec.
    Condition {
        name: String,
        status: String,
    },
    /// A field's value; with `None`, any that is not empty.
    Field {
        path: FieldPath,
        value: Option<String>,
    },
    Custom(fn(&Value) -> Verdict),
}

impl WaitFor {
    pub fn concerns(&self, object: &ObjectRef) -> bool {
        object.matches(self.kind.as_deref(), self.name.as_deref())
    }
}

impl Test {
    pub fn judge(&self, live: &Value) -> Verdict {
        match self {
            Self::Custom(judge) => judge(live),
            Self::Condition { name, status } => {
                observed(live, false).and(|| match condition(live, name) {
                    None => Verdict::Pending(format!("it has no condition {name}")),
                    Some(found) if is_outdated(found, live) => {
                        Verdict::Pending(format!("{name} is about an earlier spec"))
                    }
                    Some(found) if text(&found["status"]).eq_ignore_ascii_case(status) => {
                        Verdict::Ready
                    }
                    Some(found) => Verdict::Pending(describe_condition(found)),
                })
            }
            Self::Field { path, value } => observed(live, false).and(|| {
                let fits = |found: &Value| {
                    value
                        .as_ref()
                        .map_or(!is_empty(found), |wanted| spelling(found) == *wanted)
                };
                match value {
                    _ if path.all(live).into_iter().any(fits) => Verdict::Ready,
                    Some(_) => Verdict::Pending(format!("{path} does not have the awaited value")),
                    None => Verdict::Pending(format!("{path} is not set")),
                }
            }),
        }
    }
}
