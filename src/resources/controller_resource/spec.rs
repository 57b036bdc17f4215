//! A `NamespacedControllerResource`'s `spec`, and what the operator would refuse or ignore in it.

use anyhow::{Result, bail};
use protocol::{Diagnostic, Field, Model};
use serde::{Deserialize, Serialize};

use crate::validated::{Quantities, Quantity, check_limits, validated_text};

/// The `manager` container's memory limit in the operator's manifests.
const SHIPPED_MEMORY_LIMIT: &str = "512Mi";
/// Its requests there.
const SHIPPED_REQUESTS: [(&str, &str); 2] = [("cpu", "100m"), ("memory", "512Mi")];

#[derive(Model, Serialize, Deserialize)]
#[attribute(validate = Self::check)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spec {
    /// The containers to resize. Amounts that are not given keep the shipped defaults.
    pub containers: Option<Vec<Container>>,
    /// `Enabled` leaves the sizes to a vertical pod autoscaler, and rules out `containers`. The
    /// server assumes `Disabled`. Older operators lack the field.
    pub vertical_pod_autoscaler_mode: Option<AutoscalerMode>,
}

#[derive(Model, Serialize, Deserialize)]
pub(crate) struct Container {
    /// `manager` or `prom-to-sd`.
    name: ContainerName,
    /// The container's CPU and memory.
    resources: Resources,
}

#[derive(Model, Serialize, Deserialize)]
#[attribute(validate = Self::check)]
pub(crate) struct Resources {
    /// The limits for `cpu` and `memory`, as numbers or quantities.
    #[attribute(optional)]
    #[serde(default, skip_serializing_if = "Quantities::is_empty")]
    limits: Quantities,
    /// The requests for `cpu` and `memory`, as numbers or quantities.
    #[attribute(optional)]
    #[serde(default, skip_serializing_if = "Quantities::is_empty")]
    requests: Quantities,
}

validated_text!(AutoscalerMode, one of ["Enabled", "Disabled"]);
validated_text!(
    /// The CRD allows four more, which belong to other controllers and make this one unhealthy.
    ContainerName,
    one of ["manager", "prom-to-sd"]
);

impl Spec {
    fn check(&self) -> Result<()> {
        let containers = self.containers.as_deref().unwrap_or_default();
        if self.vertical_pod_autoscaler_mode.as_deref() == Some("Enabled") && !containers.is_empty()
        {
            let problem = Diagnostic::new("The autoscaler sets the containers' sizes");
            bail!(
                problem
                    .detail("Remove `containers`, or disable the autoscaler.")
                    .at(Self::CONTAINERS)
            );
        }
        for (index, container) in containers.iter().enumerate() {
            if containers[..index]
                .iter()
                .any(|earlier| earlier.name == container.name)
            {
                let problem =
                    Diagnostic::new(format!("The container {} is listed twice", container.name));
                bail!(
                    problem
                        .detail("Merge the two entries.")
                        .at(Self::CONTAINERS.index(index).then(Container::NAME))
                );
            }
        }
        Ok(())
    }

    /// Warnings about this spec, which stands at `field`.
    pub(super) fn cautions<S>(&self, field: &Field<S, Self>) -> Vec<Diagnostic> {
        let containers = self.containers.iter().flatten().enumerate();
        let each = containers.flat_map(|(index, container)| {
            container.cautions(
                &field
                    .clone()
                    .then(Self::CONTAINERS)
                    .index(index)
                    .then(Container::RESOURCES),
            )
        });
        each.collect()
    }
}

impl Container {
    fn cautions<S>(&self, field: &Field<S, Resources>) -> Vec<Diagnostic> {
        let Resources { limits, requests } = &self.resources;
        let has_memory_limit = limits.keys().any(|name| &**name == "memory");
        let mut cautions = Vec::new();
        for (amounts, list) in [(limits, Resources::LIMITS), (requests, Resources::REQUESTS)] {
            for (name, amount) in amounts {
                let caution = if !matches!(&**name, "cpu" | "memory") || !amount.exceeds("0") {
                    Diagnostic::new(format!("Config Connector ignores {name} = {amount}"))
                        .detail("It uses only `cpu` and `memory`, and only amounts above zero.")
                } else if (&*self.name, &**name) == ("manager", "memory")
                    && !has_memory_limit
                    && amount.exceeds(SHIPPED_MEMORY_LIMIT)
                {
                    Diagnostic::new(format!("The memory request {amount} may be above the shipped limit")).detail(format!(
                        "Config Connector 1.155 limits `manager` to {SHIPPED_MEMORY_LIMIT}, and refuses a request \
                         above the limit. Set `limits.memory` too."
                    ))
                } else if let Some(request) = self.shipped_request_above(name, amount) {
                    Diagnostic::new(format!("The {name} limit {amount} may be below the shipped request")).detail(format!(
                        "Config Connector 1.155 requests {request} for `manager`, and refuses a limit below the \
                         request. Set `requests.{name}` too."
                    ))
                } else {
                    continue;
                };
                cautions.push(caution.at(field.clone().then(list.clone()).key(name.to_string())));
            }
        }
        cautions
    }

    /// The shipped request, if it stays in force and `limit` is below it.
    fn shipped_request_above(&self, resource: &str, limit: &Quantity) -> Option<&'static str> {
        let (_, shipped) = SHIPPED_REQUESTS
            .into_iter()
            .find(|(name, _)| *name == resource)?;
        let is_overridden = self
            .resources
            .requests
            .iter()
            .any(|(name, amount)| **name == *resource && amount.exceeds("0"));
        let is_above = shipped.parse::<Quantity>().ok()?.exceeds(limit);
        (*self.name == *"manager" && !is_overridden && is_above).then_some(shipped)
    }
}

impl Resources {
    fn check(&self) -> Result<()> {
        check_limits(&self.requests, &self.limits, &Self::LIMITS)
    }
}
