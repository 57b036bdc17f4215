//! Reads a release's arguments back from its record, so that a configuration can be generated from them.

use anyhow::{Context as _, Result};
use helm_chart::KeyPath;
use helm_release::{Inputs, ScreenedValues};
use serde_json::{Map, Value, json};

use crate::arguments::ReleaseName;
use crate::kinds::release::ReleaseId;
use crate::lifecycle::{Context, explain, nothing_to_import};
use crate::validated::DnsLabel;

/// From this value up, a template prints a number with an exponent unless `set` gave it.
const EXPONENT_FROM: f64 = 1e6;

pub(super) async fn arguments(context: &Context, id: &str) -> Result<Map<String, Value>> {
    let (namespace, name) = id.split_once('/').with_context(|| {
        format!("Cannot import {id:?}\nA release's ID is `namespace/name`, such as `default/{id}`.")
    })?;
    let id = ReleaseId {
        namespace: namespace.parse::<DnsLabel>()?.to_string(),
        name: name.parse::<ReleaseName>()?.to_string(),
    };
    let (release, session) = (id.release(context)?, context.session()?);
    let inputs = release.inputs(&session).await;
    let inputs = inputs.map_err(|error| explain(&id, "cannot be imported", error, None))?;
    let inputs = inputs.with_context(|| nothing_to_import(&id))?;
    Ok(from_inputs(&id, inputs))
}

/// A record does not say where its chart came from. Values that may be secret stay in it, under `ignore_values`.
fn from_inputs(id: &ReleaseId, inputs: Inputs) -> Map<String, Value> {
    let ScreenedValues {
        mut shown,
        withheld,
    } = inputs.values;
    let mut set = Map::new();
    for (path, value) in shown.clone().leaves() {
        if let Some(digits) = large_integer(value).filter(|_| can_be_written(&path)) {
            shown.remove(&path);
            set.insert(path.to_string(), digits.into());
        }
    }
    let ignored = withheld.iter().filter(|path| can_be_written(path));
    let arguments = [
        ("name", json!(id.name)),
        ("namespace", json!(id.namespace)),
        ("chart", json!(inputs.chart_name)),
        ("version", json!(inputs.chart_version)),
        ("labels", json!(inputs.labels)),
        ("values_object", shown.to_json()),
        ("set", set.into()),
        ("ignore_values", ignored.map(ToString::to_string).collect()),
    ];
    let given = arguments
        .into_iter()
        .filter(|(_, value)| *value != json!({}) && *value != json!([]));
    given
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

fn large_integer(value: &Value) -> Option<String> {
    let number = value
        .as_f64()
        .filter(|number| number.abs() >= EXPONENT_FROM)?;
    let whole = value.as_i64().or_else(|| number.to_string().parse().ok())?;
    Some(whole.to_string())
}

/// The syntax of `helm --set` has no way to write an empty key.
fn can_be_written(path: &KeyPath) -> bool {
    path.to_string().parse::<KeyPath>().is_ok()
}
