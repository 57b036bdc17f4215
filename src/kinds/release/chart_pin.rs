//! Chooses a release's chart. A range is resolved once, and the choice stays until its arguments change.

use std::collections::BTreeMap;

use anyhow::Result;
use helm_chart::Chart;
use helm_source::{ChartRef, Pin, Resolved};
use protocol::Plan;
use serde::{Deserialize, Serialize};

use super::installed::Installed;
use super::{ChartChoice, ReleaseOutputs, ReleaseSet, Releases};
use crate::arguments::source_error;
use crate::lifecycle::Prior;
use crate::provider::Call;

/// The arguments that decide which chart a release gets.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ChartSource {
    repository: Option<String>,
    chart: String,
    version: Option<String>,
}

impl From<&ChartRef> for ChartSource {
    fn from(reference: &ChartRef) -> Self {
        Self {
            repository: reference.repository.clone(),
            chart: reference.chart.clone(),
            version: reference.version.clone(),
        }
    }
}

/// How much of the last choice of chart still holds.
pub(super) enum ChartPin {
    Unpinned,
    /// This version, if the source has it and the configuration allows it.
    Version(String),
    /// Exactly this content, which a plan need not download.
    Content(Pin),
}

impl ChartPin {
    /// `before` is the installed release, with the chart that the stored arguments name for it.
    pub(super) fn new(choice: &ChartChoice, before: Option<(&Installed, ChartChoice)>) -> Self {
        let new = &choice.reference;
        // A local chart is read again in every plan, since its files may have been edited.
        let Some((installed, ChartChoice { reference: old, .. })) =
            before.filter(|_| !choice.auto_upgrade && !new.is_local())
        else {
            return Self::Unpinned;
        };
        let source = installed.state.source.clone();
        match installed.state.chart.clone() {
            // An imported release stays at the version that it has.
            None if source.is_none() => Self::Version(installed.chart_version.clone()),
            None => Self::Unpinned,
            Some(_) if source.unwrap_or_else(|| (&old).into()) != new.into() => Self::Unpinned,
            // The chart has to be fetched again, for its signature.
            Some(pin) if old.verify != new.verify || old.keyring != new.keyring => {
                Self::Version(pin.version)
            }
            Some(pin) => Self::Content(pin),
        }
    }

    /// Also returns the chart itself, if it had to be loaded to choose it.
    pub(super) async fn choose(
        self,
        call: &Call,
        reference: &ChartRef,
    ) -> Result<(Pin, Option<Chart>)> {
        let loaded = |found: Resolved| (found.pin, Some(found.chart));
        match self {
            Self::Content(pin) => return Ok((pin, None)),
            Self::Version(version) if allows(reference, &version) => {
                let exact = ChartRef {
                    version: Some(version),
                    ..reference.clone()
                };
                match call.provider().charts()?.resolve(&exact).await {
                    Err(helm_source::Error::NoSuchVersion { .. }) => {}
                    found => return found.map(loaded).map_err(source_error),
                }
            }
            Self::Version(_) | Self::Unpinned => {}
        }
        let found = call.provider().charts()?.resolve(reference).await;
        found.map(loaded).map_err(source_error)
    }
}

/// Nothing can be rendered while an argument is unknown, but a missing chart need not wait for the apply.
pub(super) async fn promise_known_charts<R: ReleaseSet>(
    call: &Call,
    plan: &mut Plan<'_, R, R::Outputs>,
    prior: Option<Prior<'_, Releases<R>>>,
) -> Result<()> {
    let installed = prior.map(Installed::all).unwrap_or_default();
    let mut charts = BTreeMap::new();
    for (key, choice) in R::known_charts(plan.config()) {
        let installed = installed.get(&key);
        let before = installed.zip(prior.map(|prior| prior.arguments.set.chart(key)));
        let (pin, _) = ChartPin::new(&choice, before)
            .choose(call, &choice.reference)
            .await?;
        // Whether someone else's upgrade to another version stays depends on the unknown arguments.
        let may_stay = |old: &Installed| {
            old.state.chart.as_ref() == Some(&pin) && old.chart_version != pin.version
        };
        if !installed.is_some_and(may_stay) {
            charts.insert(key, pin);
        }
    }
    if !charts.is_empty() {
        R::Outputs::promise(plan, charts, false);
    }
    Ok(())
}

fn allows(reference: &ChartRef, version: &str) -> bool {
    let Some(range) = reference
        .version
        .as_deref()
        .filter(|range| !range.is_empty())
    else {
        return true;
    };
    let parsed = range
        .parse::<go_semver::Constraints>()
        .ok()
        .zip(version.parse().ok());
    parsed.is_some_and(|(range, version)| range.matches(&version))
}
