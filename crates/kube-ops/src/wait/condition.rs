//! Conditions that the caller waits for.

use kube_client::{
    LiveObject, ObjectRef,
    json::{is_empty, spelling, text},
};
use serde_json::Value;

use super::{
    Verdict,
    readiness::{condition, describe_condition, is_outdated, observed},
};
use crate::field_path::FieldPath;

/// A condition for the objects of a kind, of a name, or both.
#[derive(Clone, Debug)]
pub struct WaitFor {
    pub kind: Option<String>,
    pub name: Option<String>,
    pub condition: Condition,
}

#[derive(Clone, Debug)]
pub enum Condition {
    /// An entry of `status.conditions` that describes the current spec.
    Status {
        name: String,
        status: String,
    },
    /// A field's value. With `None`, any value that is not empty will do.
    Field {
        path: FieldPath,
        value: Option<String>,
    },
    Custom(fn(&LiveObject) -> Verdict),
}

impl WaitFor {
    pub fn concerns(&self, object: &ObjectRef) -> bool {
        object.matches(self.kind.as_deref(), self.name.as_deref())
    }
}

impl Condition {
    pub(super) fn judge(&self, live: &LiveObject) -> Verdict {
        match self {
            Self::Custom(judge) => judge(live),
            Self::Status { name, status } => {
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
                    _ if path.all(live.json()).into_iter().any(fits) => Verdict::Ready,
                    Some(_) => Verdict::Pending(format!("{path} does not have the awaited value")),
                    None => Verdict::Pending(format!("{path} is not set")),
                }
            }),
        }
    }
}
