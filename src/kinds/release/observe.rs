//! Reads each release's latest revision and drift.

use anyhow::Result;
use protocol::Presence;

use super::installed::Installed;
use super::schedule::at_once;
use super::{ReleaseOutputs, ReleaseSet, Releases, attribute_to};
use crate::lifecycle::{Context, StateMut};

/// A release that is gone leaves the state, so that the next plan installs it.
pub(super) async fn observe<R: ReleaseSet>(
    arguments: &Releases<R>,
    context: &Context,
    mut state: StateMut<'_, Releases<R>>,
) -> Result<Presence> {
    let mut installed = Installed::all(state.as_prior(arguments));
    let reads = installed.iter().map(|(key, release)| {
        let engine = arguments.engine(context, *key, &release.id);
        let last_applied = release.state.last_applied.clone();
        (*key, async move { engine.observe(&last_applied).await })
    });
    for (key, seen) in at_once(reads.collect()).await {
        let seen = seen.map_err(|error| attribute_to::<R>(key, error))?;
        if let Some((seen, release)) = seen.zip(installed.get_mut(&key)) {
            release.record::<R>(key, seen, state.outputs, context);
        } else if R::MEMBER.is_none() {
            return Ok(Presence::Gone);
        } else {
            installed.remove(&key);
        }
    }
    Installed::store(installed, &arguments.set, &mut state);
    state.outputs.identify(&arguments.set);
    Ok(Presence::Present)
}

/// Brings the outputs up to date in an apply. Any new drift is left for the next refresh, since the plan promised none.
pub(super) async fn read_outputs<R: ReleaseSet>(
    arguments: &Releases<R>,
    context: &Context,
    state: StateMut<'_, Releases<R>>,
) -> Result<()> {
    let drift = &mut Vec::new();
    observe(arguments, context, StateMut { drift, ..state })
        .await
        .map(drop)
}
