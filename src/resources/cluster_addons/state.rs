//! What is stored about the installed add-ons.

use std::collections::BTreeMap;

use helm_release::Observation;
use helm_source::ChartRef;
use protocol::{Model, Private};
use serde::{Deserialize, Serialize};

use super::arguments::Arguments;
use super::catalogue::Addon;
use crate::kinds::object_set::Home;
use crate::kinds::release::{Held, Target, Tracked, Wanted};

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
    /// The objects and fields that differ from what was applied, each after its add-on's key.
    pub(super) drift: Vec<String>,
}

#[derive(Model, Clone, Default)]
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

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Remembered {
    pub(super) home: Home,
    addons: BTreeMap<Addon, Details>,
}

impl Private for Remembered {
    const VERSION: u32 = 1;
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Details {
    pub(super) tracked: Tracked,
    pub(super) drift: Vec<String>,
    /// What the pinned chart was chosen by, which a new catalogue changes with no argument changing.
    source: Source,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Source {
    repository: Option<String>,
    chart: String,
    version: Option<String>,
}

impl Source {
    fn of(reference: &ChartRef) -> Self {
        let ChartRef {
            repository,
            chart,
            version,
            ..
        } = reference.clone();
        Self {
            repository,
            chart,
            version,
        }
    }
}

/// One add-on's share of the outputs and the private state.
#[derive(Clone)]
pub(super) struct Installed {
    release: Release,
    pub(super) details: Details,
}

impl Installed {
    pub(super) fn new(target: &Target) -> Self {
        let release = Release {
            namespace: target.namespace.clone(),
            name: target.name.clone(),
            ..Release::default()
        };
        Self {
            release,
            details: Details::default(),
        }
    }

    /// Goes by the outputs, since a tainted resource is destroyed without its private state.
    pub(super) fn load(outputs: &Outputs, private: &Remembered) -> BTreeMap<Addon, Self> {
        let installed = outputs.releases.iter().map(|(addon, release)| {
            let details = private.addons.get(addon).cloned().unwrap_or_default();
            (
                *addon,
                Self {
                    release: release.clone(),
                    details,
                },
            )
        });
        installed.collect()
    }

    pub(super) fn store(
        all: BTreeMap<Addon, Self>,
        outputs: &mut Outputs,
        private: &mut Remembered,
    ) {
        *outputs = Outputs {
            id: std::mem::take(&mut outputs.id),
            ..Outputs::default()
        };
        private.addons.clear();
        for (addon, Self { release, details }) in all {
            outputs
                .chart_versions
                .insert(addon, release.version.clone());
            outputs
                .chart_digests
                .extend(details.tracked.pin().map(|pin| (addon, pin.digest)));
            outputs
                .drift
                .extend(details.drift.iter().map(|line| format!("{addon}: {line}")));
            outputs.releases.insert(addon, release);
            private.addons.insert(addon, details);
        }
    }

    pub(super) fn target(&self, addon: Addon, arguments: &Arguments) -> Target {
        addon.target(arguments, &self.release.namespace, &self.release.name)
    }

    /// Those that are still wanted where they are, and those that have to go.
    pub(super) fn divide(
        all: BTreeMap<Addon, Self>,
        wanted: &BTreeMap<Addon, Wanted>,
    ) -> (BTreeMap<Addon, Self>, BTreeMap<Addon, Self>) {
        all.into_iter().partition(|(addon, Self { release, .. })| {
            wanted.get(addon).is_some_and(|Wanted { target, .. }| {
                release.namespace == target.namespace && release.name == target.name
            })
        })
    }

    pub(super) fn held(&self, reference: &ChartRef) -> Held {
        let pin = self
            .details
            .tracked
            .pin()
            .filter(|_| self.details.source == Source::of(reference));
        pin.map_or(Held::Nothing, Held::Content)
    }

    pub(super) fn chose(&mut self, reference: &ChartRef) {
        self.details.source = Source::of(reference);
    }

    pub(super) fn saw(&mut self, seen: Observation) {
        self.release.chart = seen.chart_name;
        self.release.version = seen.chart_version;
        self.release.revision = seen.revision;
        self.release.status = seen.status.to_string();
        self.details.drift = seen.drift;
    }
}
