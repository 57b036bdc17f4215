//! Writes a set's objects to the cluster, stage by stage, and prunes those that have left the set.

mod claim_templates;
mod desired;
mod finish;
mod ownership;
mod prepare;
mod recreate;
mod webhook_exemption;
mod webhook_order;
mod writer;

use std::collections::BTreeMap;

use futures::future::{join_all, try_join_all};
use kube_client::{Form, ObjectKey, Session};

pub(crate) use desired::{Desired, Observed};
pub use finish::{finish, mark_unfinished};
pub use prepare::{Prepared, check, prepare};
use webhook_exemption::Exemption;
pub use webhook_exemption::past_own_webhooks;
use writer::Writer;
pub(crate) use writer::Written;

use crate::{
    delete::{Gate, Reason},
    diff::note_additions,
    error::{Error, Result},
    set::{Action, Change, Entry, Inventory, ObjectSet, Outcome, Rules, Stage},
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
    pub async fn apply(mut self, session: &Session) -> Outcome {
        if let Err(error) = self.note_additions(session).await {
            return Outcome::failed(&self.previous, error);
        }
        let dropped = self.dropped();
        let Self {
            objects,
            previous,
            writer,
        } = self;
        let mut entries: BTreeMap<_, _> = (previous.entries.into_iter())
            .map(|entry| (entry.object.key(), entry))
            .collect();
        let mut outcome = Outcome::default();
        if let Err(error) =
            write_stages(session, &writer, objects, &mut entries, &mut outcome).await
        {
            outcome.inventory = Inventory {
                manager: previous.manager,
                entries: entries.into_values().collect(),
            };
            outcome.error = Some(error);
            return outcome;
        }

        let pruned = Box::pin(writer.pruning_gate(session).delete_all(&dropped)).await;
        let members = writer
            .members
            .iter()
            .filter_map(|member| entries.remove(&member.object.key()));
        let entries = members.chain(pruned.inventory.entries).collect();
        outcome.inventory = Inventory {
            manager: Some(writer.owner.manager),
            entries,
        };
        let abandoned = writer.pruned_peers.into_inner().into_values().flatten();
        outcome.changes.extend(abandoned.chain(pruned.changes));
        outcome.error = pruned.error;
        outcome
    }

    /// Leaves a note on an object that the caller remembers, if any is about to be added that it does not.
    async fn note_additions(&mut self, session: &Session) -> Result<()> {
        let added = self
            .objects
            .iter()
            .filter(|desired| desired.previous.is_none());
        let mut added: Vec<_> = added.map(|desired| &desired.reference).collect();
        if added.is_empty() || !self.writer.rules.journals_additions {
            return Ok(());
        }
        // This note replaces the one that led to the left-over objects, and state may still not know them.
        let left_over = self
            .previous
            .entries
            .iter()
            .filter(|entry| entry.is_left_over);
        added.extend(left_over.map(|entry| &entry.object));
        let dropped = self.dropped();
        let mut bearers: Vec<_> = self
            .previous
            .entries
            .iter()
            .filter(|entry| entry.uid.is_some() && !entry.expires)
            .collect();
        // The note must outlast the pruning, and on a Deployment it would be copied to the ReplicaSets.
        bearers.sort_by_key(|entry| {
            (
                dropped.entries.contains(entry),
                entry.object.runs_pods(),
                entry.object.is_crd(),
            )
        });
        for bearer in bearers {
            match note_additions(session, bearer, &added).await {
                Ok(live) => {
                    if let Some(desired) = self
                        .objects
                        .iter_mut()
                        .find(|desired| desired.reference == bearer.object)
                    {
                        desired.observed = Observed::Present(live, Form::Whole);
                    }
                    break;
                }
                Err(error) if error.status().is_some() || error.is_unknown_kind() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

impl Writer {
    pub(crate) fn pruning_gate<'a>(&'a self, session: &'a Session) -> Gate<'a> {
        let mut gate = Gate::new(session, &self.owner, &self.rules, Reason::Prune);
        gate.staying = &self.members;
        gate
    }
}

async fn write_stages(
    session: &Session,
    writer: &Writer,
    mut objects: Vec<Desired>,
    entries: &mut BTreeMap<ObjectKey, Entry>,
    outcome: &mut Outcome,
) -> Result<()> {
    let mut changed = Vec::new();
    let exemption = Box::pin(Exemption::begin(&mut objects, writer, session)).await;
    for stage in stages(objects) {
        Box::pin(exemption.let_servers_in_before(&stage, session)).await;
        webhook_order::let_pods_in_before(&stage, session, outcome).await;
        let results = join_all(
            stage
                .iter()
                .map(|desired| write_and_establish(writer, session, desired)),
        )
        .await;
        let mut errors = Vec::new();
        for (desired, result) in stage.iter().zip(results) {
            if let Ok((written, _)) = &result
                && written.was_sent
                && (written.action != Action::Created || desired.previous.is_some())
            {
                changed.extend(written.live.clone());
            }
            errors.extend(record(outcome, entries, desired, result));
        }
        if !errors.is_empty() {
            exemption.end(writer, session).await;
            return Error::combine(errors);
        }
    }
    let rollouts: Vec<_> = changed
        .iter()
        .map(|live| Box::pin(claim_templates::replace_pods_without_claims(session, live)))
        .collect();
    try_join_all(rollouts).await.map(drop)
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
