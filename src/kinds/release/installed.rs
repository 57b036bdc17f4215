//! What the state says of each installed release.

use std::collections::BTreeMap;

use helm_release::{LastApplied, Observation};
use helm_source::Pin;
use protocol::Report;
use serde::{Deserialize, Serialize};

use super::chart_pin::ChartSource;
use super::{ReleaseId, ReleaseOutputs, ReleaseSet, Releases};
use crate::lifecycle::{Prior, StateMut};

/// What private state holds of one release.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ReleaseState {
    #[serde(rename = "memo")]
    pub(super) last_applied: LastApplied,
    /// The chart that was last applied. Someone else's upgrade does not change it, and an import has none.
    pub(super) chart: Option<Pin>,
    /// What `chart` was chosen by. A new catalogue of add-ons changes that while no argument changes.
    pub(super) source: Option<ChartSource>,
}

/// One release's share of the outputs and the private state.
#[derive(Clone)]
pub(super) struct Installed {
    pub(super) id: ReleaseId,
    /// The version of the chart in the latest revision, whoever made that.
    pub(super) chart_version: String,
    pub(super) drift: Vec<String>,
    pub(super) state: ReleaseState,
}

impl Installed {
    pub(super) fn all<R: ReleaseSet>(prior: Prior<'_, Releases<R>>) -> BTreeMap<R::Key, Self> {
        let mut all = BTreeMap::new();
        for (key, id, chart_version) in prior.outputs.installed(&prior.arguments.set) {
            let (prefix, lines) = (drift_prefix::<R>(key), prior.drift.iter());
            let drift = lines.filter_map(|line| line.strip_prefix(&prefix).map(str::to_owned));
            let state = prior.private.get(&key).cloned().unwrap_or_default();
            let installed = Self {
                id,
                chart_version,
                drift: drift.collect(),
                state,
            };
            all.insert(key, installed);
        }
        all
    }

    pub(super) fn ids<K: Copy + Ord>(all: &BTreeMap<K, Self>) -> BTreeMap<K, ReleaseId> {
        all.iter()
            .map(|(key, release)| (*key, release.id.clone()))
            .collect()
    }

    /// Makes `all` the only releases in `state`.
    pub(super) fn store<R: ReleaseSet>(
        all: BTreeMap<R::Key, Self>,
        set: &R,
        state: &mut StateMut<'_, Releases<R>>,
    ) {
        for (key, ..) in state.outputs.installed(set) {
            if !all.contains_key(&key) {
                state.outputs.forget(key);
            }
        }
        state.drift.clear();
        state.private.clear();
        for (key, release) in all {
            let prefix = drift_prefix::<R>(key);
            state
                .drift
                .extend(release.drift.iter().map(|line| format!("{prefix}{line}")));
            state.private.insert(key, release.state);
        }
    }

    pub(super) fn record<R: ReleaseSet>(
        &mut self,
        key: R::Key,
        mut seen: Observation,
        outputs: &mut R::Outputs,
        report: &Report,
    ) {
        self.state.last_applied = std::mem::take(&mut seen.last_applied);
        self.drift = std::mem::take(&mut seen.drift);
        outputs.record(key, &self.id, seen, self.state.chart.as_ref(), report);
    }
}

/// Among several releases, each line of `drift` starts with its release's key.
fn drift_prefix<R: ReleaseSet>(key: R::Key) -> String {
    R::MEMBER.map(|_| format!("{key}: ")).unwrap_or_default()
}
