//! CPU and memory, as a quota's totals or a container's defaults.

use std::collections::BTreeMap;

use anyhow::Result;
use k8s_openapi::apimachinery::pkg::api::resource;
use protocol::{At, Model};

use crate::validated::Quantity;

type ResourceList = BTreeMap<String, resource::Quantity>;

#[derive(Model, Default, PartialEq)]
#[attribute(validate = Self::check)]
pub(crate) struct Amounts {
    /// Requested CPU.
    cpu: Option<Quantity>,
    /// Requested memory.
    memory: Option<Quantity>,
    /// The limit on CPU.
    limit_cpu: Option<Quantity>,
    /// The limit on memory.
    limit_memory: Option<Quantity>,
}

impl Amounts {
    /// The requests, each under `prefix` and its name.
    pub(super) fn requests(&self, prefix: &str) -> ResourceList {
        list(prefix, [self.cpu.as_ref(), self.memory.as_ref()])
    }

    pub(super) fn limits(&self, prefix: &str) -> ResourceList {
        list(
            prefix,
            [self.limit_cpu.as_ref(), self.limit_memory.as_ref()],
        )
    }

    /// The parts of this quota that a container cannot meet by `defaults`. A limit implies a request.
    pub(super) fn without_default_in(&self, defaults: &Self) -> Vec<&'static str> {
        let parts = [
            (
                "cpu",
                &self.cpu,
                defaults.cpu.as_ref().or(defaults.limit_cpu.as_ref()),
            ),
            (
                "memory",
                &self.memory,
                defaults.memory.as_ref().or(defaults.limit_memory.as_ref()),
            ),
            ("limit_cpu", &self.limit_cpu, defaults.limit_cpu.as_ref()),
            (
                "limit_memory",
                &self.limit_memory,
                defaults.limit_memory.as_ref(),
            ),
        ];
        parts
            .into_iter()
            .filter(|(_, quota, default)| quota.is_some() && default.is_none())
            .map(|(name, ..)| name)
            .collect()
    }

    fn check(&self) -> Result<()> {
        for (request, limit, field) in [
            (&self.cpu, &self.limit_cpu, Self::LIMIT_CPU),
            (&self.memory, &self.limit_memory, Self::LIMIT_MEMORY),
        ] {
            if let (Some(request), Some(limit)) = (request, limit) {
                limit.check_covers(request).at(field)?;
            }
        }
        Ok(())
    }
}

fn list(prefix: &str, amounts: [Option<&Quantity>; 2]) -> ResourceList {
    let named = ["cpu", "memory"].into_iter().zip(amounts);
    named
        .filter_map(|(name, amount)| Some((format!("{prefix}{name}"), amount?.into())))
        .collect()
}

#[cfg(test)]
mod tests {
    use protocol::Object;
    use serde_json::json;

    use super::*;
    use crate::validated::tests::assert_refused;

    #[test]
    fn a_limit_covers_its_request() {
        assert_refused::<Amounts>(
            json!({ "cpu": "1", "limit_cpu": "900m" }),
            "limit_cpu",
            "below the request",
        );
        assert_refused::<Amounts>(json!({ "memory": "1 GB" }), "memory", "Invalid quantity");
    }

    #[test]
    fn a_default_limit_also_meets_a_quota_on_requests() {
        let quota =
            Amounts::from_json(json!({ "cpu": "4", "memory": "8Gi", "limit_cpu": "8" })).unwrap();
        let defaults = Amounts::from_json(json!({ "cpu": "100m", "limit_memory": "1Gi" })).unwrap();
        assert_eq!(quota.without_default_in(&defaults), ["limit_cpu"]);
    }
}
