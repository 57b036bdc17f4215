//! Picks the action that a release's state calls for.

use helm_chart::Chart;

use super::Failure;
use super::install::install;
use super::repair::repair_objects;
use super::rollout::supersede;
use super::unlock::unlocked_history;
use super::upgrade::upgrade;
use crate::assess::{Assessment, already_exists};
use crate::context::Context;
use crate::error::Error;
use crate::observe::Observation;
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
            State::Foreign => return Err(already_exists(cx, last?).into()),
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
    if cx.is_create && cx.options.owner_label.is_none() && !cx.options.upgrade_install {
        cx.warn(format!(
            "Resumed revision {}, which was deployed from exactly these arguments.",
            last.meta.revision
        ));
    }
    // A run that was killed just before its end leaves two revisions deployed.
    supersede(cx, &history, &[last.meta.revision]).await?;
    let applied = assessment.desired.applied_as(last)?;
    repair_objects(cx, history, Some(applied)).await
}
