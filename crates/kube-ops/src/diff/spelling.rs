//! Decides whether two scalars are spellings of one value.

use kube_client::json::is_empty;
use serde_json::Value;

use crate::{field_path::Step, object::Quantity};

/// Below these fields a string is only text, even if it looks like a number.
const VERBATIM: [&str; 9] = [
    "annotations",
    "args",
    "binaryData",
    "command",
    "data",
    "env",
    "labels",
    "matchLabels",
    "selector",
];

/// Whether the `live` value at `path` is what the server or a controller makes of `wanted`.
pub(crate) fn same_value(path: &[Step], wanted: &Value, live: &Value) -> bool {
    fn agree<T: PartialEq>(
        left: &Value,
        right: &Value,
        read: impl Fn(&Value) -> Option<T>,
    ) -> bool {
        read(left).is_some_and(|left| Some(left) == read(right))
    }
    let is_verbatim =
        |step: &Step| matches!(step, Step::Field(name) if VERBATIM.contains(&name.as_str()));
    if live.is_null() {
        is_empty(wanted) || *wanted == false || wanted.as_f64() == Some(0.0)
    } else if wanted == live || wanted.is_string() && path.iter().any(is_verbatim) {
        wanted == live
    } else {
        agree(wanted, live, Quantity::from_json)
            || agree(wanted, live, |value| {
                go_duration::parse(value.as_str()?).ok()
            })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spellings_agree() {
        assert!(same_value(&[], &json!("1000m"), &json!(1)));
        assert!(same_value(&[], &json!(1.0), &json!(1)));
        assert!(same_value(&[], &json!("2160h"), &json!("2160h0m0s")));
        assert!(!same_value(&[], &json!("a"), &json!("b")));
    }
}
