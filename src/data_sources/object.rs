//! The data source `windlass_object`.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use kube_ops::{Condition, Readiness};
use protocol::{DataSource, Diagnostic, Model};
use serde_json::Value;

use super::lookup::Lookup;
use crate::arguments::{Expectation, decode_text};
use crate::provider::{Call, Windlass};
use crate::validated::not_empty;

/// Reads one object of any kind, and can wait until it exists and is ready.
#[derive(Model)]
#[attribute(validate = Self::check)]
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
    /// Gives a null `object` in place of an error if the object, or its whole kind, does not exist.
    #[attribute(default)]
    optional: bool,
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
        let lookup = &arguments.lookup;
        let wanted = lookup.reference(&arguments.api_version, &arguments.kind);
        let mut object = if arguments.optional {
            lookup.try_find(call, &wanted, &conditions).await?.into()
        } else {
            lookup.find(call, &wanted, &conditions).await?
        };
        let secret_data_base64 = kube_ops::take_secret_data(&mut object);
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

impl AnyKind {
    fn check(&self) -> Result<()> {
        if self.optional && (self.lookup.wait || !self.wait_for.is_empty()) {
            bail!(
                Diagnostic::new("An optional object cannot be waited for")
                    .detail("Remove `optional`, or else `wait` and `wait_for`.")
                    .at(Self::OPTIONAL)
            );
        }
        Ok(())
    }
}
