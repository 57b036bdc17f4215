//! Amounts of CPU, memory and storage.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use k8s_openapi::apimachinery::pkg::api::resource;
use protocol::{At, Field};

use super::{LabelKey, validated_text};

/// Amounts by the name of the resource, as in a container's `limits`.
pub(crate) type Quantities = BTreeMap<LabelKey, Quantity>;

validated_text!(
    /// A Kubernetes quantity that is not negative.
    Quantity,
    |text| {
        ensure!(
            text.parse::<kube_ops::Quantity>().is_ok_and(|amount| !amount.is_negative()),
            "Invalid quantity {text:?}\nWrite a number that is not negative, with an optional \
             suffix: `2`, `0.5`, `500m`, `512Mi`, `2Gi` or `1G`."
        );
        Ok(())
    }
);

impl Quantity {
    /// Whether this is more than the quantity spelled `other`.
    pub(crate) fn exceeds(&self, other: &str) -> bool {
        let amount = |text: &str| text.parse::<kube_ops::Quantity>().ok();
        amount(self)
            .zip(amount(other))
            .is_some_and(|(this, other)| this > other)
    }

    /// Checks that this limit leaves room for the request of the same resource.
    pub(crate) fn check_covers(&self, request: &Self) -> Result<()> {
        ensure!(
            !request.exceeds(self),
            "The limit {self} is below the request {request}\nRaise the limit or lower the request."
        );
        Ok(())
    }
}

impl From<&Quantity> for resource::Quantity {
    fn from(quantity: &Quantity) -> Self {
        Self(quantity.to_string())
    }
}

/// Checks each limit against its request. An error points into `field`, which holds the limits.
pub(crate) fn check_limits<S>(
    requests: &Quantities,
    limits: &Quantities,
    field: &Field<S, Quantities>,
) -> Result<()> {
    limits.iter().try_for_each(|(name, limit)| {
        let covered = requests
            .get(name)
            .map_or(Ok(()), |request| limit.check_covers(request));
        covered.at(field.clone().key(name.to_string()))
    })
}
