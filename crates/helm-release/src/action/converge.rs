//! Picks the action that a release's state calls for.

use std::slice;

use helm_chart::Chart;

use super::Failure;
use super::install::install;
use super::repair::repair_objects;
use super::rollout::supersede;
use super::unlock::unlocked_history;
use super::upgrade::upgrade;
use crate::assess::{Assessment, not_ours};
use crate::context::Context;
use crate::crds;
use crate::error::Error;
use crate::observe::Observation;
use crate::ownership::claim;
use crate::render::Purpose;
use crate::spec::Spec;
use crate::state::State;

pub(crate) async fn converge(
    cx: &Context<'_>,
    chart: &Chart,
    spec: &Spec,
) -> Result<Observation, Failure> {
    loop {
        let history = unlocked_history(cx);
        let assessment = Assessment::new(cx, history, chart, spec, Purpose::Apply).await?;
        tracing::debug!(release = cx.store.id(), state = ?assessment.state, "classified");
        let last = assessment.history.last().ok_or(Error::Gone);
        let deployed = match assessment.state {
            State::Foreign => return Err(not_ours(cx, last?).into()),
            // After a claim, the history is read again in case an uninstall has started meanwhile.
            State::Current if claim(cx, &assessment.history.records).await? => None,
            State::Current => return Ok(keep_revision(cx, assessment).await?),
            State::Absent | State::Incomplete => Box::pin(install(cx, &assessment)).await?,
            State::Outdated(_) => Box::pin(upgrade(cx, &assessment)).await?,
        };
        // If another operation took the lock first, whatever it leaves has to be classified again.
        if let Some(observation) = deployed {
            return Ok(observation);
        }
    }
}

async fn keep_revision(cx: &Context<'_>, assessment: Assessment<'_>) -> Result<Observation, Error> {
    let history = assessment.history;
    let last = history.last().ok_or(Error::Gone)?;
    // A run that was killed just before its end leaves two revisions deployed.
    supersede(cx, &history, slice::from_ref(&last.meta)).await?;
    let crds = crds::repair(cx, &assessment.desired).await?;
    let applied =
        assessment
            .desired
            .applied_as(last, crds, cx.last_applied.render_inputs().cloned());
    repair_objects(cx, history, Some(applied)).await
}
