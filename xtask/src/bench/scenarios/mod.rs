//! What is measured, and against whom.

mod addons;
mod objects;
mod public_charts;
mod releases;
mod templates;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use testbed::Repository;

use super::Options;
use super::evidence::Evidence;
use super::figures::Command;
use super::rig::Rig;
use crate::provider::Provider;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
pub(super) enum Name {
    OneChart,
    TenCharts,
    Prometheus,
    Objects,
    PublicCharts,
    Templates,
    Addons,
    ScaleReleases,
    ScaleManifest,
    ScaleValues,
    Handshake,
}

pub(super) struct Scenario {
    /// The first is Windlass, and the first peer is the one to beat.
    pub(super) contenders: Vec<Contender>,
    pub(super) commands: &'static [Command],
    pub(super) repository: Repository,
    pub(super) measure_memory: bool,
}

pub(super) struct Contender {
    pub(super) work: String,
    pub(super) provider: Provider,
    /// It may use `var.namespace`, `var.repository`, and `var.stamp`, which an update changes.
    pub(super) files: Vec<(&'static str, String)>,
    /// How many resources the CLI must say that it added, changed or destroyed.
    pub(super) resources: usize,
    pub(super) evidence: Evidence,
    /// For a peer that needs minutes.
    pub(super) run_once: bool,
}

impl Name {
    /// The scenarios of the geometric mean.
    pub(super) const HEADLINE: [Self; 4] = [
        Self::OneChart,
        Self::TenCharts,
        Self::Prometheus,
        Self::Objects,
    ];

    /// These compare Windlass with itself on a tenth of the work.
    pub(super) fn is_scaling(self) -> bool {
        matches!(
            self,
            Self::ScaleReleases | Self::ScaleManifest | Self::ScaleValues
        )
    }

    pub(super) fn selected(options: &Options) -> Vec<Self> {
        if !options.only.is_empty() {
            return options.only.clone();
        }
        let possible = |name: &Self| match name {
            Self::Prometheus | Self::PublicCharts => options.charts.is_some(),
            Self::Addons => options.addon_charts.is_some(),
            _ => true,
        };
        if options.charts.is_none() {
            eprintln!("Without --charts, the public charts are left out.");
        }
        if options.addon_charts.is_none() {
            eprintln!("Without --addon-charts, the add-on set is left out.");
        }
        Self::value_variants()
            .iter()
            .copied()
            .filter(possible)
            .collect()
    }

    /// `None` for the handshake, which runs no CLI.
    pub(super) fn scenario(
        self,
        options: &Options,
        rig: &mut Rig,
    ) -> anyhow::Result<Option<Scenario>> {
        Ok(Some(match self {
            Self::OneChart => releases::one_chart(),
            Self::TenCharts => releases::ten_charts(),
            Self::Prometheus => public_charts::prometheus(options)?,
            Self::Objects => objects::beside_peers(),
            Self::PublicCharts => public_charts::five(options)?,
            Self::Templates => templates::sixty(),
            Self::Addons => addons::whole_set(options, rig)?,
            Self::ScaleReleases => releases::tenfold_releases(),
            Self::ScaleManifest => objects::tenfold(),
            Self::ScaleValues => releases::tenfold_values(),
            Self::Handshake => return Ok(None),
        }))
    }
}

impl Scenario {
    fn new(repository: Repository, contenders: impl Into<Vec<Contender>>) -> Self {
        Self {
            contenders: contenders.into(),
            commands: &Command::ALL,
            repository,
            measure_memory: false,
        }
    }

    fn with_memory(self) -> Self {
        Self {
            measure_memory: true,
            ..self
        }
    }
}

impl Contender {
    fn new(
        work: &str,
        provider: Provider,
        main: String,
        resources: usize,
        evidence: Evidence,
    ) -> Self {
        let files = vec![("main.tf", main)];
        Self {
            work: work.to_owned(),
            provider,
            files,
            resources,
            evidence,
            run_once: false,
        }
    }
}
