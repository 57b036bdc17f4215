//! Digests that decide whether to upgrade. None of them covers a write-only or an ignored value.

use helm_chart::{KeyPath, Values};
use kube_ops::digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::spec::Spec;
use crate::storage::{RecipeMark, Record};

/// From this value up, a template prints a float with an exponent but an integer without one.
const EXPONENT_FROM: u64 = 1_000_000;

/// Returns `values` with null at each of `paths`.
pub(super) fn masked<'a>(
    mut values: Values,
    paths: impl IntoIterator<Item = &'a KeyPath>,
) -> Values {
    for path in paths {
        values.insert(path, Value::Null);
    }
    values
}

/// A revision's recipe is the inputs that Helm's record does not show: subcharts, settings and the types of numbers.
pub(super) fn recipe_digest(chart_digest: &str, spec: &Spec) -> String {
    let patches: Vec<_> = (spec.patches.iter())
        .map(|patch| {
            let target = patch.target.as_ref().map(|target| {
                [
                    &target.group,
                    &target.version,
                    &target.kind,
                    &target.name,
                    &target.namespace,
                    &target.label_selector,
                    &target.annotation_selector,
                ]
            });
            json!([patch.patch, target])
        })
        .collect();
    let post_renderer = spec
        .post_renderer
        .as_ref()
        .map(|program| json!([program.binary_path.to_string_lossy(), program.args]));
    let is_ignored = |path: &KeyPath| {
        let mut ignored = spec.ignore_values.iter();
        ignored.any(|ignored| path.starts_with(ignored))
    };
    let large_integers: Vec<_> = (spec.values.leaves_where(has_large_integer).into_iter())
        .filter(|(path, _)| !is_ignored(path))
        .map(|(path, _)| path)
        .collect();
    digest(&json!([
        chart_digest,
        patches,
        post_renderer,
        spec.subchart_notes,
        spec.skip_crds,
        spec.description,
        large_integers
    ]))
}

/// This covers the part of a spec that the recipe leaves out.
pub(super) fn arguments_digest(spec: &Spec, write_only: &[KeyPath]) -> String {
    let mut ignored = spec.ignore_values.clone();
    ignored.sort();
    let values = masked(spec.values.clone(), write_only.iter().chain(&ignored));
    digest(&json!([values.digest(), spec.labels, ignored]))
}

fn has_large_integer(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_large_integer),
        Value::Object(map) => map.values().any(has_large_integer),
        _ => value
            .as_i64()
            .is_some_and(|number| number.unsigned_abs() >= EXPONENT_FROM),
    }
}

/// A record does not tell `--set tag=20240101` from a float, and only an integer prints as it was written.
pub(super) fn with_integers(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(with_integers).collect(),
        Value::Object(map) => map
            .iter()
            .map(|(key, value)| (key.clone(), with_integers(value)))
            .collect(),
        _ => match value
            .as_f64()
            .and_then(|number| number.to_string().parse::<i64>().ok())
        {
            Some(whole) if whole.unsigned_abs() >= EXPONENT_FROM => whole.into(),
            _ => value.clone(),
        },
    }
}

/// Digests of a record's chart and values, which are the same whichever tool wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ContentDigests {
    pub chart: String,
    pub values: String,
}

impl ContentDigests {
    pub(crate) fn of(record: &Record, left_out: &[KeyPath]) -> Self {
        let values = masked(record.config.clone(), left_out);
        Self {
            chart: chart_digest(record, &values),
            values: values.digest(),
        }
    }
}

pub(super) fn chart_digest(record: &Record, given: &Values) -> String {
    let mut chart = Value::clone(&record.chart);
    RecipeMark::remove_from(&mut chart);
    helm_chart::record_digest(&chart, given)
}
