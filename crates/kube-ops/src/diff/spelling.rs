//! Decides whether two scalars are spellings of one value. That depends on the type of their field.

use kube_client::json::is_empty;
use serde_json::Value;

use crate::{field_path::Step, object::Quantity};

/// Below these fields a string is only text, unless it is one of the quantities named here.
const TEXT: [&str; 9] = [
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
/// Kubernetes types these fields as quantities.
const QUANTITIES: [&str; 5] = [
    "averageValue",
    "capacity",
    "divisor",
    "maximumVolumeSize",
    "sizeLimit",
];
/// It types every value of these maps as one too. `target` stands for that of an autoscaler's metric.
const QUANTITY_MAPS: [&str; 10] = [
    "capacity",
    "default",
    "defaultRequest",
    "hard",
    "limits",
    "max",
    "maxLimitRequestRatio",
    "min",
    "podFixed",
    "requests",
];

/// Whether the `live` value at `path` is what the server or a controller makes of `wanted`.
pub(crate) fn same_value(path: &[Step], wanted: &Value, live: &Value) -> bool {
    match (wanted, live) {
        (_, Value::Null) => is_empty(wanted) || *wanted == false || wanted.as_f64() == Some(0.0),
        _ if wanted == live => true,
        (Value::Number(wanted), Value::Number(live)) => {
            (wanted.is_f64() || live.is_f64()) && wanted.as_f64() == live.as_f64()
        }
        _ if is_quantity(path) => same_quantity(wanted, live),
        (Value::String(left), Value::String(right)) if !is_text(path) => {
            // A controller that writes a custom resource back spells its sizes and durations as Go does.
            left.ends_with('i') && right.ends_with('i') && same_quantity(wanted, live)
                || same_duration(left, right)
        }
        _ => false,
    }
}

fn is_text(path: &[Step]) -> bool {
    path.iter()
        .any(|step| matches!(step, Step::Field(name) if TEXT.contains(&name.as_str())))
}

fn is_quantity(path: &[Step]) -> bool {
    match path {
        [.., Step::Field(parent), Step::Field(name)] if !TEXT.contains(&parent.as_str()) => {
            QUANTITIES.contains(&name.as_str())
                || QUANTITY_MAPS.contains(&parent.as_str()) && !is_text(path) && is_resource(name)
                || parent == "target"
                    && name == "value"
                    && path.contains(&Step::Field("metrics".into()))
        }
        _ => false,
    }
}

/// Whether a key names something that Kubernetes counts, such as `memory`, `requests.cpu` or `nvidia.com/gpu`.
fn is_resource(name: &str) -> bool {
    name.contains(['.', '/', '-'])
        || matches!(name, "cpu" | "memory" | "storage")
        || name.ends_with('s')
}

fn same_quantity(left: &Value, right: &Value) -> bool {
    Quantity::from_json(left).is_some_and(|left| Some(left) == Quantity::from_json(right))
}

/// One of the two must be as Go prints a duration, which always ends in seconds and names no unit that exceeds it.
fn same_duration(left: &str, right: &str) -> bool {
    let Some(nanoseconds) = go_duration::parse(left)
        .ok()
        .filter(|length| Some(*length) == go_duration::parse(right).ok())
    else {
        return false;
    };
    let seconds = nanoseconds / 1_000_000_000;
    let opening = match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, 0) => return true,
        (0, 0, seconds) => format!("{seconds}"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}"),
    };
    [left, right].iter().any(|text| {
        text.strip_prefix(&opening)
            .is_some_and(|rest| rest == "s" || rest.starts_with('.'))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::field_path::FieldPath;

    #[test]
    fn spellings_agree_only_where_the_type_says_so() {
        for (path, wanted, live, is_same) in [
            ("resources.limits.cpu", json!("1000m"), json!(1), true),
            (
                "env[0].valueFrom.resourceFieldRef.divisor",
                json!("1000m"),
                json!("1"),
                true,
            ),
            ("spec.size", json!(1.0), json!(1), true),
            ("spec.size", json!("1024Mi"), json!("1Gi"), true),
            ("spec.duration", json!("2160h"), json!("2160h0m0s"), true),
            ("spec.version", json!("3.10"), json!("3.1"), false),
            ("spec.min.version", json!("3.10"), json!("3.1"), false),
            ("spec.version", json!("1"), json!(1), false),
            ("spec.window", json!("1m"), json!("60s"), false),
            ("data.capacity", json!("1000m"), json!("1"), false),
            ("data.period", json!("60s"), json!("1m0s"), false),
        ] {
            let path: FieldPath = path.parse().unwrap();
            assert_eq!(
                same_value(path.steps(), &wanted, &live),
                is_same,
                "{path}: {wanted} and {live}"
            );
        }
    }
}
