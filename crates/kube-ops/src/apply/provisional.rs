//! Marks the objects of a first apply that did not finish, so that the next may resume them whatever its arguments.

use futures::future::join_all;
use serde_json::{Value, json};

use crate::{Action, Error, ObjectRef, Outcome, Owner, Patch, Result, Rules, Session};

pub(super) const INCOMPLETE: &str = "windlass.dev/incomplete";

/// The mark of the unfinished apply that left `live`.
pub(super) fn abandoned_id(live: &Value) -> Option<String> {
    Owner::windlass_id(live)
        .filter(|_| live["metadata"]["labels"][INCOMPLETE].is_string())
        .map(str::to_owned)
}

impl Session {
    /// Marks what a failed apply wrote, as far as it can.
    pub async fn mark_incomplete(&self, outcome: &Outcome, owner: &Owner) {
        let written = outcome
            .changes
            .iter()
            .filter(|change| !matches!(change.action, Action::Deleted | Action::Kept));
        let marks: Vec<_> = written
            .map(|change| self.label(&change.object, Some("true"), owner))
            .collect();
        join_all(marks).await;
    }

    /// Takes the marks of [`Rules::provisional`] off again.
    pub async fn mark_complete(
        &self,
        outcome: &mut Outcome,
        owner: &Owner,
        rules: &Rules,
    ) -> Result<()> {
        let marked: Vec<_> = outcome
            .applied
            .iter()
            .filter(|applied| applied.is_marked_incomplete)
            .map(|applied| &applied.object)
            .collect();
        let unmarks: Vec<_> = marked
            .iter()
            .map(|object| self.label(object, None, owner))
            .collect();
        let mut errors = Vec::new();
        for (object, result) in marked.iter().zip(join_all(unmarks).await) {
            match (
                result,
                outcome
                    .inventory
                    .entries
                    .iter_mut()
                    .find(|entry| entry.object == **object),
            ) {
                (Ok(live), Some(entry)) => {
                    // The stamp vouches only for an object of which nobody has taken a field in the meantime.
                    entry.observe_version(&live, owner);
                    let is_sole = entry.sole_version.is_some();
                    entry.observe(&live, owner, rules, is_sole && entry.stamp.is_some());
                }
                (Err(error), _) if !error.is_not_found() => errors.push(error),
                _ => {}
            }
        }
        Error::gather(errors)
    }

    async fn label(&self, object: &ObjectRef, value: Option<&str>, owner: &Owner) -> Result<Value> {
        let patch = Patch::merge(json!({"metadata": {"labels": {INCOMPLETE: value}}}));
        self.patch(object, &patch.manager(&owner.manager).metadata_only())
            .await
    }
}
