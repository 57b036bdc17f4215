//! Works out each release's chart, and what an apply has to do to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use helm_chart::Chart;
use helm_release::{Spec, WriteOnly};
use helm_source::{ChartRef, Pin};
use protocol::Partial;

use super::chart_pin::ChartPin;
use super::engine::Engine;
use super::installed::Installed;
use super::schedule::at_once;
use super::{DeclaredRelease, ReleaseId, ReleaseOutputs, ReleaseSet, Releases, attribute_to};
use crate::arguments::source_error;
use crate::lifecycle::{Action, Context, Findings, Prior, classify};

pub(crate) struct Resolved<K> {
    pub(super) releases: BTreeMap<K, Arc<ResolvedRelease>>,
    /// The installed releases that are no longer declared, or are declared under another name.
    pub(super) obsolete: BTreeMap<K, ReleaseId>,
}

pub(super) struct ResolvedRelease {
    pub(super) engine: Engine,
    pub(super) chart: ChartRef,
    pub(super) pin: Pin,
    pub(super) spec: Spec,
    pub(super) installed: Option<Installed>,
    /// The chart, if it had to be loaded to choose it.
    loaded: Option<Chart>,
    /// A repair puts objects back from the stored manifest, and makes no revision.
    pub(super) action: Option<Action>,
    /// Whether `ignore_fields` has changed since the refresh, whose drift may then be incomplete.
    pub(super) ignores_other_fields: bool,
}

pub(super) async fn resolve<R: ReleaseSet>(
    arguments: &Releases<R>,
    context: &Context,
    prior: Option<Prior<'_, Releases<R>>>,
    planned: Option<&Partial<R::Outputs>>,
) -> Result<Option<Resolved<R::Key>>> {
    let previous = prior.map(|prior| &prior.arguments.set);
    let mut remaining = prior.map(Installed::all).unwrap_or_default();
    let mut tasks = BTreeMap::new();
    if let Ok(cluster) = context.provider().cluster() {
        // The connection opens while the charts are fetched.
        cluster.connect_ahead();
    }
    // The refresh went by the old `ignore_fields`, so it has not seen the fields that are ours again.
    let ignored = |arguments: &Releases<R>| arguments.options.rules().ignore_fields;
    let is_reconfigured = prior.is_some_and(|prior| ignored(prior.arguments) != ignored(arguments));
    for (key, declared) in arguments.set.releases(previous, context)? {
        let stays = remaining.get(&key).is_some_and(|old| old.id == declared.id);
        let installed = stays.then(|| remaining.remove(&key)).flatten();
        let choice = arguments.set.chart(key);
        let before = installed.as_ref().zip(previous.map(|set| set.chart(key)));
        let pin = match planned {
            Some(planned) => R::Outputs::planned_chart(planned, key).map(ChartPin::Content),
            None => Some(ChartPin::new(&choice, before)),
        };
        // The registries' logins may be unknown yet, and only a pinned chart needs none.
        let ((Some(pin @ ChartPin::Content(_)), _) | (Some(pin), true)) =
            (pin, context.provider().has_charts())
        else {
            return Ok(None);
        };
        let mut engine = arguments.engine(context, key, &declared.id);
        // A plan still finds the objects of a release that moves, which the apply uninstalls first.
        engine.options.take_ownership |= planned.is_none() && remaining.contains_key(&key);
        let task = ResolvedRelease::new(
            engine,
            declared,
            choice.reference,
            pin,
            installed,
            is_reconfigured,
        );
        tasks.insert(key, task);
    }

    let (mut releases, mut errors) = (BTreeMap::new(), Vec::new());
    for (key, resolved) in at_once(tasks).await {
        match resolved {
            Ok(release) => drop(releases.insert(key, Arc::new(release))),
            Err(error) => errors.push(attribute_to::<R>(key, error)),
        }
    }
    if let Some(last) = errors.pop() {
        for error in errors {
            context.error(error);
        }
        return Err(last.into());
    }
    let obsolete = remaining
        .into_iter()
        .map(|(key, old)| (key, old.id))
        .collect();
    Ok(Some(Resolved { releases, obsolete }))
}

impl<K: Copy + Ord> Resolved<K> {
    pub(super) fn makes_revisions(&self) -> bool {
        let mut actions = self.releases.values().map(|release| release.action);
        !self.obsolete.is_empty() || actions.any(|action| action == Some(Action::Converge))
    }

    /// The charts as the outputs will name them. A revision that stays keeps its version, whoever made it.
    pub(super) fn charts(&self) -> BTreeMap<K, Pin> {
        let charts = self.releases.iter().map(|(key, release)| {
            let mut pin = release.pin.clone();
            if let (Some(installed), None | Some(Action::Repair)) =
                (&release.installed, release.action)
            {
                pin.version.clone_from(&installed.chart_version);
            }
            (*key, pin)
        });
        charts.collect()
    }
}

impl<K> Default for Resolved<K> {
    fn default() -> Self {
        Self {
            releases: BTreeMap::new(),
            obsolete: BTreeMap::new(),
        }
    }
}

impl ResolvedRelease {
    async fn new(
        engine: Engine,
        declared: DeclaredRelease,
        chart: ChartRef,
        pin: ChartPin,
        installed: Option<Installed>,
        is_reconfigured: bool,
    ) -> Result<Self> {
        let (pin, loaded) = pin.choose(&engine.context, &chart).await?;
        let mut spec = declared.spec;
        let findings = installed.as_ref().map(|old| {
            let last_applied = &old.state.last_applied;
            if declared.keeps_write_only && last_applied.has_write_only() {
                spec.write_only = WriteOnly::Keep;
            }
            let status = last_applied.sync_status(&pin.digest, &spec);
            Findings {
                is_outdated: status.needs_converge(engine.options.on_drift),
                has_drifted: !old.drift.is_empty(),
                is_reconfigured,
                ..Findings::default()
            }
        });
        let action = classify(findings).action(engine.context.on_drift());
        Ok(Self {
            engine,
            chart,
            pin,
            spec,
            installed,
            loaded,
            action,
            ignores_other_fields: is_reconfigured,
        })
    }

    pub(super) async fn load_chart(&self) -> Result<Chart> {
        if let Some(chart) = &self.loaded {
            return Ok(chart.clone());
        }
        let Engine { context, id, .. } = &self.engine;
        let download = context.provider().charts()?.pinned(&self.chart, &self.pin);
        let found = context.cancel().run_until_cancelled(download).await;
        let found = found.with_context(|| format!("{id} was interrupted"))?;
        Ok(found.map_err(source_error)?.chart)
    }
}
