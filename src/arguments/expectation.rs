//! An entry of `wait_for`: a condition, or a field's value.

use anyhow::{Result, bail};
use kube_ops::{Condition, FieldPath};
use protocol::{Model, Parsed};

#[derive(Model)]
#[attribute(validate = Self::check)]
pub(crate) struct Expectation {
    /// The type of a condition in `status.conditions`, such as `Ready`.
    condition: Option<String>,
    /// The path of a field, such as `status.loadBalancer.ingress[0].ip`, in place of `condition`.
    field: Option<Parsed<FieldPath>>,
    /// The value to wait for. Without it, a condition must be `True`, and a field must not be empty.
    value: Option<String>,
}

impl Expectation {
    pub(crate) fn to_condition(&self) -> Result<Condition> {
        let value = self.value.clone();
        Ok(match (&self.condition, &self.field) {
            (Some(name), None) => Condition::Status {
                name: name.clone(),
                status: value.unwrap_or_else(|| "True".into()),
            },
            (None, Some(path)) => Condition::Field {
                path: path.0.clone(),
                value,
            },
            _ => bail!(
                "It is not clear what to wait for\nSet exactly one of `condition` and `field`."
            ),
        })
    }

    fn check(&self) -> Result<()> {
        self.to_condition().map(drop)
    }
}
