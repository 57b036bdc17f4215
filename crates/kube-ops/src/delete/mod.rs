//! Deletes objects, and waits until they are gone. Every deletion passes the gate in `gate.rs`.

mod data;
mod finalizers;
mod gate;

use futures::{StreamExt, future::join_all, stream};
use kube_client::{ObjectRef, ReadFor, Session};

pub(crate) use data::DataCheck;
pub use data::data_in;
pub(crate) use data::holds_data_by_itself;
pub(crate) use finalizers::await_deletion;
pub(crate) use gate::{Candidate, Decision, Deletion, Gate, Proof};
pub use gate::{Reason, Version};

use crate::{
    error::{Error, Result},
    set::{Action, Change, Entry, Inventory, Outcome, Owner, Rules, Stage, locate_inventory},
};

/// The remaining objects are watched as these finish, and by then most need no watch.
pub(crate) const WATCHED_AT_ONCE: usize = 64;

/// Deletes the objects that are still ours, last stage first. The outcome's inventory holds those that failed.
pub async fn delete(
    session: &Session,
    inventory: &Inventory,
    owner: &Owner,
    rules: &Rules,
    reason: Reason,
) -> Outcome {
    Gate::new(session, owner, rules, reason)
        .delete_all(inventory)
        .await
}

/// Asks for the deletion of an object that has no mark of another owner, and says whether it is going.
///
/// A `version` at which the caller has checked the object saves reading it.
pub async fn delete_object(
    session: &Session,
    object: &ObjectRef,
    version: Option<Version<'_>>,
    owner: &Owner,
    reason: Reason,
) -> Result<bool> {
    let candidate = Candidate {
        object,
        proof: Proof::Name,
        version,
        live: None,
    };
    let deletion = Gate::new(session, owner, &Rules::default(), reason)
        .delete(candidate)
        .await?;
    Ok(matches!(
        deletion,
        Deletion::Terminating(_) | Deletion::Done(Action::Deleted)
    ))
}

/// Does what [`delete_object`] does, and waits until the object is gone.
pub async fn delete_and_wait(
    session: &Session,
    object: &ObjectRef,
    owner: &Owner,
    reason: Reason,
) -> Result<bool> {
    let candidate = Candidate {
        object,
        proof: Proof::Name,
        version: None,
        live: None,
    };
    let deletion = Gate::new(session, owner, &Rules::default(), reason)
        .delete(candidate)
        .await;
    Ok(settle(session, object, deletion).await? == Action::Deleted)
}

impl Gate<'_> {
    pub(crate) async fn delete_all(&self, inventory: &Inventory) -> Outcome {
        let located = match locate_inventory(self.session, inventory).await {
            Ok(located) => located,
            Err(error) => return Outcome::failed(inventory, error.into()),
        };
        let candidates = match self.read_candidates(&located.entries).await {
            Ok(candidates) => candidates,
            Err(error) => return Outcome::failed(inventory, error),
        };
        let (mut outcome, mut kept) = (Outcome::default(), Vec::new());
        outcome.inventory.manager = located.manager.clone();
        for stage in Stage::group(candidates, |(entry, _)| Stage::of_deletion(&entry.object))
            .into_iter()
            .rev()
        {
            if outcome.error.is_none() {
                let gate = self.sparing(&kept);
                let gate = gate.as_ref().unwrap_or(self);
                let survivors = gate.delete_stage(stage, &mut outcome).await;
                kept.extend(survivors);
            } else {
                outcome
                    .inventory
                    .entries
                    .extend(stage.into_iter().map(|(entry, _)| entry.clone()));
            }
        }
        outcome
    }

    /// Reads in one wave the objects that the gate cannot pass by a remembered version, and drops those that are gone.
    pub(crate) async fn read_candidates<'e>(
        &self,
        entries: &'e [Entry],
    ) -> Result<Vec<(&'e Entry, Candidate<'e>)>> {
        let all = entries.iter().map(|entry| (entry, Candidate::of(entry)));
        let (unknown, mut candidates): (Vec<_>, Vec<_>) =
            all.partition(|(_, candidate)| self.needs_read(candidate));
        let wanted: Vec<_> = unknown
            .iter()
            .map(|(entry, _)| (&entry.object, self.form_for(&entry.object)))
            .collect();
        let states = self.session.get_many(&wanted, ReadFor::Delete).await;
        for ((entry, candidate), state) in unknown.into_iter().zip(states) {
            candidates.extend(state?.map(|live| {
                (
                    entry,
                    Candidate {
                        live: Some(live),
                        ..candidate
                    },
                )
            }));
        }
        Ok(candidates)
    }

    /// Returns the entries of the objects that stay by design.
    async fn delete_stage(
        &self,
        stage: Vec<(&Entry, Candidate<'_>)>,
        outcome: &mut Outcome,
    ) -> Vec<Entry> {
        let (entries, candidates): (Vec<_>, Vec<_>) = stage.into_iter().unzip();
        let requests: Vec<_> = candidates
            .into_iter()
            .map(|candidate| self.delete(candidate))
            .collect();
        let deletions = join_all(requests).await;
        let waits: Vec<_> = (entries.iter().zip(deletions))
            .map(|(entry, deletion)| settle(self.session, &entry.object, deletion))
            .collect();
        let results: Vec<_> = stream::iter(waits)
            .buffered(WATCHED_AT_ONCE)
            .collect()
            .await;
        let (mut errors, mut kept) = (Vec::new(), Vec::new());
        for (mut entry, result) in entries.into_iter().cloned().zip(results) {
            match result {
                Ok(action) => {
                    let object = entry.object.clone();
                    outcome.changes.push(Change { object, action });
                    kept.extend((action != Action::Deleted).then_some(entry));
                }
                Err(error) => {
                    entry.forget_fingerprints();
                    outcome.inventory.entries.push(entry);
                    errors.push(error);
                }
            }
        }
        outcome.error = Error::combine(errors).err();
        kept
    }
}

/// Waits for a deletion to end.
pub(crate) async fn settle(
    session: &Session,
    object: &ObjectRef,
    deletion: Result<Deletion>,
) -> Result<Action> {
    let action = match deletion? {
        Deletion::Done(action) => action,
        Deletion::Terminating(live) => await_deletion(session, &live)
            .await
            .map(|()| Action::Deleted)?,
    };
    if action == Action::Deleted {
        session.discovery().note_change(object, None);
    }
    Ok(action)
}
