//! The data source `windlass_object`.

use std::collections::BTreeMap;

use anyhow::Result;
use kube_client::ObjectRef;
use kube_ops::{Condition, Readiness};
use protocol::{DataSource, Model};
use serde_json::Value;

use super::lookup::Lookup;
use crate::arguments::{Expectation, decode_text};
use crate::provider::{Call, Windlass};
use crate::validated::not_empty;

/// Annotations in which client-side tools keep a copy of the whole object.
const COPIES: [&str; 2] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
];

/// Reads one object of any kind, and can wait until it exists and is ready.
#[derive(Model)]
pub(crate) struct AnyKind {
    /// The object's API version, such as `apps/v1`.
    #[attribute(validate = not_empty)]
    api_version: String,
    /// The object's kind.
    #[attribute(validate = not_empty)]
    kind: String,
    #[attribute(flatten)]
    lookup: Lookup,
    /// Conditions and fields to wait for, whatever `wait` is.
    #[attribute(optional)]
    wait_for: Vec<Expectation>,
}

#[derive(Model)]
pub(crate) struct Found {
    /// The object, less `metadata.managedFields` and a Secret's data.
    object: Value,
    /// A Secret's data, for the keys whose values are UTF-8 text.
    #[attribute(sensitive)]
    secret_data: BTreeMap<String, String>,
    /// All of a Secret's data, in base64.
    #[attribute(sensitive)]
    secret_data_base64: BTreeMap<String, String>,
}

impl DataSource for AnyKind {
    type Provider = Windlass;
    type Arguments = Self;
    type Outputs = Found;

    const NAME: &'static str = "windlass_object";

    async fn read(call: &Call, arguments: Self) -> Result<Found> {
        let mut conditions = arguments
            .wait_for
            .iter()
            .map(Expectation::to_condition)
            .collect::<Result<Vec<_>>>()?;
        conditions.extend(arguments.lookup.wait.then_some(Condition::Custom(|live| {
            kube_ops::readiness(live, Readiness::Ready)
        })));
        let mut object = arguments
            .lookup
            .find(call, &arguments.api_version, &arguments.kind, &conditions)
            .await?;
        let mut secret_data_base64 = BTreeMap::<String, String>::new();
        if ObjectRef::of(&object).is("", "Secret") {
            secret_data_base64 =
                serde_json::from_value(take(&mut object, "data")).unwrap_or_default();
            if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
                annotations.retain(|key, _| !COPIES.contains(&key.as_str()));
            }
        }
        let decoded = secret_data_base64
            .iter()
            .filter_map(|(key, encoded)| Some((key.clone(), decode_text(encoded)?)));
        Ok(Found {
            object,
            secret_data: decoded.collect(),
            secret_data_base64,
        })
    }
}

fn take(map: &mut Value, field: &str) -> Value {
    map.as_object_mut()
        .and_then(|fields| fields.remove(field))
        .unwrap_or_default()
}
