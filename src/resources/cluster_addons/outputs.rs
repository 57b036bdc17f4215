//! What the add-ons report.

use std::collections::BTreeMap;

use helm_release::Observation;
use helm_source::Pin;
use protocol::{Model, Partial, Plan, Report};

use super::ClusterAddons;
use super::catalogue::Addon;
use crate::kinds::release::{ReleaseId, ReleaseOutputs};

#[derive(Model, Default)]
pub(crate) struct Outputs {
    /// The cluster's name.
    pub(super) id: String,
    /// The Helm release of each installed add-on, by key.
    pub(super) releases: BTreeMap<Addon, Release>,
    /// Each add-on's chart version. Unlike `releases`, this is known in the plan.
    pub(super) chart_versions: BTreeMap<Addon, String>,
    /// The SHA-256 of each chart's content.
    pub(super) chart_digests: BTreeMap<Addon, String>,
}

#[derive(Model, Clone)]
pub(crate) struct Release {
    /// The release's namespace.
    namespace: String,
    /// The release's name.
    name: String,
    /// The chart's name.
    chart: String,
    /// The chart's version.
    version: String,
    /// The number of the latest revision.
    revision: u32,
    /// Its status, such as `deployed` or `failed`.
    status: String,
}

impl ReleaseOutputs<ClusterAddons> for Outputs {
    fn identify(&mut self, arguments: &ClusterAddons) {
        self.id = arguments.cluster_name.to_string();
    }

    fn installed(&self, _: &ClusterAddons) -> Vec<(Addon, ReleaseId, String)> {
        let installed = self.releases.clone().into_iter();
        installed
            .map(
                |(
                    addon,
                    Release {
                        namespace,
                        name,
                        version,
                        ..
                    },
                )| (addon, ReleaseId { namespace, name }, version),
            )
            .collect()
    }

    fn record(
        &mut self,
        addon: Addon,
        id: &ReleaseId,
        seen: Observation,
        chart: Option<&Pin>,
        _: &Report,
    ) {
        self.forget(addon);
        self.chart_versions
            .insert(addon, seen.chart_version.clone());
        self.chart_digests
            .extend(chart.map(|pin| (addon, pin.digest.clone())));
        let release = Release {
            namespace: id.namespace.clone(),
            name: id.name.clone(),
            chart: seen.chart_name,
            version: seen.chart_version,
            revision: seen.revision,
            status: seen.status.to_string(),
        };
        self.releases.insert(addon, release);
    }

    fn forget(&mut self, addon: Addon) {
        self.releases.remove(&addon);
        self.chart_versions.remove(&addon);
        self.chart_digests.remove(&addon);
    }

    fn promise(
        plan: &mut Plan<'_, ClusterAddons, Self>,
        charts: BTreeMap<Addon, Pin>,
        keeps_revisions: bool,
    ) {
        let (versions, digests) = charts
            .into_iter()
            .map(|(addon, pin)| ((addon, pin.version), (addon, pin.digest)))
            .unzip();
        plan.set(Self::CHART_VERSIONS, versions);
        plan.set(Self::CHART_DIGESTS, digests);
        if keeps_revisions {
            plan.keep(Self::RELEASES);
        }
    }

    fn planned_chart(planned: &Partial<Self>, addon: Addon) -> Option<Pin> {
        Some(Pin {
            version: planned.get(Self::CHART_VERSIONS)?.remove(&addon)?,
            digest: planned.get(Self::CHART_DIGESTS)?.remove(&addon)?,
        })
    }
}
