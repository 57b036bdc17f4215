//! Whether we may write over an object that exists.

use serde_json::Value;

use super::{item::Item, provisional::abandoned_id, write::Writer};
use crate::{Action, Error, Owner, Result, drift::has_content, set::Claim};

impl Writer {
    /// What writing over `live` amounts to, if we may.
    pub(super) fn right_to(&self, item: &Item, live: &Value) -> Result<Action> {
        let is_abandoned = Owner::windlass_id(live).is_some_and(|id| self.abandoned.contains(id))
            || abandoned_id(live).is_some();
        match (self.owner.claim(live), &item.previous) {
            (Claim::Ours, Some(_)) => Ok(Action::Configured),
            (Claim::Unmarked, Some(entry)) if !entry.is_unconfirmed => Ok(Action::Configured),
            (Claim::Ours, None) if self.owner.annotations.is_empty() => Ok(Action::Configured),
            (Claim::Ours, None) if !item.needs_proof || has_content(&item.body, live) => {
                Ok(Action::Resumed)
            }
            _ if self.rules.provisional && is_abandoned => Ok(Action::Resumed),
            _ if self.rules.take_ownership || live["metadata"]["deletionTimestamp"].is_string() => {
                Ok(Action::Adopted)
            }
            _ => Err(Error::NotOurs {
                object: item.object.clone().into(),
                owner: Owner::describe(live),
            }),
        }
    }
}
