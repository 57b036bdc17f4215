//! Decides whether we may write over an object that exists, and clears up after the first apply that left it.

use kube_client::{LiveObject, Session};

use super::{Desired, Observed, writer::Writer};
use crate::{
    delete::{Decision, Gate, Proof, Reason},
    diff::{every_kind, find_strays},
    error::{Error, Result},
    set::{Action, Change, Entry, Inventory, Owner, Ownership},
};

impl Writer {
    /// Returns what writing over `live` amounts to, or an error if the object is someone else's.
    pub(super) fn authorize(&self, desired: &Desired, live: &LiveObject) -> Result<Action> {
        match (self.owner.ownership(live), &desired.previous) {
            (Ownership::Ours, Some(_)) => Ok(Action::Configured),
            (Ownership::Unmarked, Some(entry)) if !entry.is_unconfirmed => Ok(Action::Configured),
            (Ownership::Ours, None) if self.owner.annotations.is_empty() => Ok(Action::Configured),
            // A first apply's mark is new, so this is its own write, whose answer was lost.
            (Ownership::Ours, None) if self.rules.is_first_apply() => Ok(Action::Created),
            (Ownership::Ours, None) => Ok(Action::Resumed),
            (Ownership::Released, _) => Ok(Action::Adopted),
            _ if self.is_abandoned(desired, live) => Ok(Action::Resumed),
            _ if self.rules.take_ownership || live.is_terminating() => Ok(Action::Adopted),
            _ => Err(Error::NotOurs {
                object: desired.reference.clone().into(),
                owner: self.owner.describe_other(live),
            }),
        }
    }

    /// A first apply that is killed while it removes its labels leaves some, which show that the rest is unfinished too.
    pub(super) fn note_abandoned<'a>(&mut self, objects: impl Iterator<Item = &'a LiveObject>) {
        let unfinished = objects.filter(|live| self.is_unfinished(live));
        self.abandoned = unfinished
            .filter_map(|live| self.owner.peer_of(live))
            .collect();
    }

    fn is_abandoned(&self, desired: &Desired, live: &LiveObject) -> bool {
        // If the label went after we read it, its apply is alive and has finished.
        let had_label = matches!(&desired.observed, Observed::Present(earlier, _) if self.is_unfinished(earlier));
        let peer = self.owner.peer_of(live);
        peer.is_some_and(|peer| {
            self.is_unfinished(live) || !had_label && self.abandoned.contains(&peer)
        })
    }

    fn is_unfinished(&self, live: &LiveObject) -> bool {
        self.rules
            .unfinished_label
            .is_some_and(|label| live.label(label).is_some())
    }

    /// Prunes what the first apply that left `live` wrote beyond our set. That must come before we write over its marks,
    /// since nothing else leads to those objects.
    pub(super) async fn prune_abandoned(&self, session: &Session, live: &LiveObject) -> Result<()> {
        let Some((label, peer)) = self.rules.unfinished_label.zip(self.owner.peer_of(live)) else {
            return Ok(());
        };
        let mut pruned = self.pruned_peers.lock().await;
        if pruned.contains_key(&peer) {
            return Ok(());
        }
        let owner = Owner {
            annotations: peer.clone(),
            ..self.owner.clone()
        };
        let namespaces = self
            .members
            .iter()
            .filter_map(|entry| entry.object.namespace.as_deref());
        let queries = every_kind(session, namespaces.collect())
            .await?
            .into_iter()
            .map(|query| query.labels(label))
            .collect();
        let known = self
            .members
            .iter()
            .map(|entry| entry.object.key())
            .collect();
        let strays = find_strays(session, queries, known, |live| {
            owner.ownership(live) == Ownership::Ours
        })
        .await?;
        let inventory = Inventory {
            manager: None,
            entries: strays.iter().map(Entry::left_over).collect(),
        };
        let mut gate = Gate::new(session, &owner, &self.rules, Reason::Prune);
        gate.staying = &self.members;
        if self.dry_run {
            let mut changes = Vec::new();
            for (entry, live) in inventory.entries.iter().zip(&strays) {
                let action = match gate.decide(live, Proof::Mark).await? {
                    Decision::Delete | Decision::DeleteWithData => Action::Deleted,
                    Decision::Release | Decision::Leave => Action::Released,
                };
                let object = entry.object.clone();
                changes.push(Change { object, action });
            }
            pruned.insert(peer, changes);
            return Ok(());
        }
        let outcome = gate.delete_all(&inventory).await;
        outcome.result()?;
        pruned.insert(peer, outcome.changes);
        Ok(())
    }
}
