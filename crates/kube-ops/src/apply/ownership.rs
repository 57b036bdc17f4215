//! Decides whether we may write over an object that exists.

use kube_client::LiveObject;

use super::{Desired, write::Writer};
use crate::{
    diff::has_content,
    error::{Error, Result},
    set::{Action, Ownership},
};

impl Writer {
    /// Returns what writing over `live` amounts to, or an error if the object is someone else's.
    pub(super) fn authorize(&self, desired: &Desired, live: &LiveObject) -> Result<Action> {
        let is_abandoned = (self.owner.peer_of(live))
            .is_some_and(|peer| self.is_unfinished(live) || self.abandoned.contains(&peer));
        match (self.owner.ownership(live), &desired.previous) {
            (Ownership::Ours, Some(_)) => Ok(Action::Configured),
            (Ownership::Unmarked, Some(entry)) if !entry.is_unconfirmed => Ok(Action::Configured),
            (Ownership::Ours, None) if self.owner.annotations.is_empty() => Ok(Action::Configured),
            (Ownership::Ours, None) if !desired.needs_proof || has_content(&desired.body, live) => {
                Ok(Action::Resumed)
            }
            _ if is_abandoned => Ok(Action::Resumed),
            _ if self.rules.take_ownership || live.is_terminating() => Ok(Action::Adopted),
            _ => Err(Error::NotOurs {
                object: desired.reference.clone().into(),
                owner: self.owner.describe_other(live),
            }),
        }
    }

    /// One object that is marked unfinished shows that all the objects of its owner were abandoned.
    pub(super) fn note_abandoned<'a>(&mut self, objects: impl Iterator<Item = &'a LiveObject>) {
        let unfinished = objects.filter(|live| self.is_unfinished(live));
        self.abandoned = unfinished
            .filter_map(|live| self.owner.peer_of(live))
            .collect();
    }

    fn is_unfinished(&self, live: &LiveObject) -> bool {
        self.rules
            .unfinished_label
            .is_some_and(|label| live.label(label).is_some())
    }
}
