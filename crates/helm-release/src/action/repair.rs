//! Repairs drift from the stored manifest.
//!
//! A repair makes no revision, so it holds no lock. If another operation started meanwhile, the repair may have written
//! an outdated manifest over that operation's work. It then starts again from the new manifest.

use super::rollout::{delete_added, wait};
use super::unlock::unlocked_history;
use crate::context::Context;
use crate::error::Error;
use crate::history::list_records;
use crate::observe::{Observation, inspect, observe};
use crate::spec::OnDrift;
use crate::state::AppliedSpec;
use crate::status::Status;
use crate::storage::History;

pub(crate) async fn repair(cx: &Context<'_>) -> Result<Observation, Error> {
    if cx.options.on_drift != OnDrift::Repair {
        return observe(cx).await?.ok_or(Error::Gone);
    }
    let history = unlocked_history(cx).await?;
    repair_objects(cx, history, cx.last_applied.spec.clone()).await
}

pub(super) async fn repair_objects(
    cx: &Context<'_>,
    mut history: History,
    applied: Option<AppliedSpec>,
) -> Result<Observation, Error> {
    let mut outdated = Vec::new();
    loop {
        let last = history.last().ok_or(Error::Gone)?;
        let mut inspection = inspect(cx, applied.clone(), last, &history.records).await?;
        let observed = &mut inspection.observed;
        if observed.taken_over {
            return Err(Error::TakenOver);
        }
        let can_repair = cx.options.on_drift == OnDrift::Repair
            && observed.status == Status::Deployed
            && !observed.unserved;
        if !can_repair || (inspection.drift.is_empty() && outdated.is_empty()) {
            return inspection.with_outputs(cx, last).await;
        }

        let (session, set) = (cx.timed_session(), cx.object_set(last.manifest.objects()));
        observed.inventory.assume(&outdated, cx.namespace());
        let rules = cx.options.rules(observed.confidential);
        let mut outcome = kube_ops::apply(&session, &set, &observed.inventory, &rules).await;
        outcome.result()?;
        let records = list_records(cx).await?;
        if records.last().is_some_and(|now| now.uid == last.meta.uid) {
            wait(cx, &session, &mut outcome, &set, &rules).await?;
            observed.inventory = outcome.inventory;
            inspection.drift.clear();
            return inspection.with_outputs(cx, last).await;
        }
        outdated.extend(set.objects);
        history = unlocked_history(cx).await?;
        if history.last().is_none() {
            delete_added(cx, &outcome.created()).await?;
        }
    }
}
