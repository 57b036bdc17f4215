//! Writes a set's objects to the cluster, stage by stage, and prunes those that have left the set.

mod alternatives;
mod desired;
mod merge_managers;
mod ownership;
mod prepare;
mod recreate;
mod request;
mod unfinished;
mod webhook_order;
mod write;

use std::collections::{BTreeMap, HashSet};

use futures::future::join_all;
use kube_client::{Form, ObjectKey, Session};

pub(crate) use desired::{Desired, Observed};
pub use prepare::{Prepared, check, prepare};
pub(crate) use request::{Guard, is_stale, server_side_apply};
pub use unfinished::{mark_finished, mark_unfinished};
use write::{Writer, Written};

use crate::{
    delete::delete,
    error::{Error, Result},
    set::{Change, Entry, Inventory, ObjectSet, Outcome, Rules, Stage},
    wait::{Readiness, await_ready},
};

/// Does what [`prepare`] and [`Prepared::apply`] do together, with no read at all for a set of one object.
pub async fn apply(
    session: &Session,
    set: &ObjectSet,
    previous: &Inventory,
    rules: &Rules,
) -> Outcome {
    let prepare = async {
        let (mut prepared, unknown_kinds) = Prepared::new(session, set, previous, rules).await?;
        Error::combine(unknown_kinds)?;
        Error::combine(prepared.read_before_writing(session, |_| true).await)?;
        Ok(prepared)
    };
    match Box::pin(prepare).await {
        Ok(prepared) => prepared.apply(session).await,
        Err(error) => Outcome::failed(previous, error),
    }
}

impl Prepared {
    /// Writes the set. After a failure no later stage starts and nothing is pruned.
    pub async fn apply(self, session: &Session) -> Outcome {
        let Self {
            objects,
            previous,
            writer,
        } = self;
        let current: HashSet<_> = objects
            .iter()
            .map(|desired| desired.reference.key())
            .collect();
        let mut entries: BTreeMap<_, _> = (previous.entries.into_iter())
            .map(|entry| (entry.object.key(), entry))
            .collect();
        let mut outcome = Outcome::default();
        for stage in stages(objects) {
            webhook_order::let_pods_in_before(&stage, session, &outcome).await;
            let results = join_all(
                stage
                    .iter()
                    .map(|desired| write_and_establish(&writer, session, desired)),
            )
            .await;
            let errors = (stage.iter().zip(results)).filter_map(|(desired, result)| {
                record(&mut outcome, &mut entries, desired, result)
            });
            outcome.error = Error::combine(errors.collect()).err();
            if outcome.error.is_some() {
                outcome.inventory = Inventory {
                    manager: previous.manager,
                    entries: entries.into_values().collect(),
                };
                return outcome;
            }
        }

        let (mut kept, dropped): (Vec<_>, _) = entries
            .into_values()
            .partition(|entry| current.contains(&entry.object.key()));
        let dropped = Inventory {
            manager: None,
            entries: dropped,
        };
        let pruned = Box::pin(delete(session, &dropped, &writer.owner)).await;
        kept.extend(pruned.inventory.entries);
        outcome.inventory = Inventory {
            manager: Some(writer.owner.manager),
            entries: kept,
        };
        outcome.changes.extend(pruned.changes);
        outcome.error = pruned.error;
        outcome
    }
}

fn stages(objects: Vec<Desired>) -> Vec<Vec<Desired>> {
    let has_webhooks = objects
        .iter()
        .any(|desired| desired.stage() == Stage::Admission);
    Stage::group(objects, |desired| match desired.stage() {
        Stage::CustomResources if !has_webhooks => Stage::Workloads,
        stage => stage,
    })
}

/// Returns the result of the write, and within it that of waiting for a CRD to be served.
async fn write_and_establish(
    writer: &Writer,
    session: &Session,
    desired: &Desired,
) -> Result<(Written, Result<()>)> {
    let written = Box::pin(writer.write(session, desired)).await?;
    let mut established = Ok(());
    if desired.reference.is_crd() && written.was_sent {
        let known = written
            .live
            .as_ref()
            .filter(|_| written.form == Form::Whole);
        established = Box::pin(await_ready(
            session,
            &desired.reference,
            known,
            Readiness::Ready,
            &[],
        ))
        .await
        .map(drop);
    }
    if established.is_ok() {
        session
            .discovery()
            .note_change(&desired.reference, Some(&desired.body));
    }
    Ok((written, established))
}

fn record(
    outcome: &mut Outcome,
    entries: &mut BTreeMap<ObjectKey, Entry>,
    desired: &Desired,
    result: Result<(Written, Result<()>)>,
) -> Option<Error> {
    let key = desired.reference.key();
    let error = match result {
        Ok((written, established)) => {
            outcome.changes.push(Change {
                object: desired.reference.clone(),
                action: written.action,
            });
            entries.insert(key.clone(), written.entry.clone());
            outcome.applied.extend(written.into_applied(desired));
            established.err()?
        }
        Err(error) => {
            if desired.previous.is_none() && error.is(may_have_arrived) {
                entries
                    .entry(key.clone())
                    .or_insert_with(|| desired.entry())
                    .mark_unconfirmed();
            }
            error
        }
    };
    if let Some(entry) = entries.get_mut(&key) {
        entry.forget_fingerprints();
        // A changed Job that was not written must not be taken for one that has run.
        entry.expires = false;
    }
    Some(error)
}

/// Unless the server refused a write, it may have carried it out.
fn may_have_arrived(error: &kube_client::Error) -> bool {
    use kube_client::Error::{Cancelled, NotKubernetes, TimedOut, Unreachable};
    matches!(
        error,
        Cancelled | Unreachable { .. } | NotKubernetes { .. } | TimedOut(_)
    )
}
