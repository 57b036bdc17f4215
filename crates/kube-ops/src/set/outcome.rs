use std::collections::HashSet;

use kube_client::{LiveObject, ObjectRef};

use super::Inventory;
use crate::error::{Error, Result};

/// What an apply or a deletion did, whether or not it succeeded.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Outcome {
    pub changes: Vec<Change>,
    /// What is ours now, or may be.
    pub inventory: Inventory,
    pub error: Option<Error>,
    pub(crate) applied: Vec<Applied>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub object: ObjectRef,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Created,
    Configured,
    Unchanged,
    /// It was deleted and created again, because an immutable field changed.
    Recreated,
    /// It was taken over from another owner, or from none.
    Adopted,
    /// It was left by an earlier attempt that nothing remembers.
    Resumed,
    Deleted,
    /// It was not deleted, because it holds data or is marked to be kept. Our marks are off, and any set may take it up.
    Released,
    /// It was left as it is, because it is marked to be kept or is no longer ours.
    Kept,
}

/// An object as the apply left it.
#[derive(Clone, Debug)]
pub(crate) struct Applied {
    pub(crate) object: ObjectRef,
    /// The whole object, if the apply saw it.
    pub(crate) live: Option<LiveObject>,
    pub(crate) was_sent: bool,
    /// Whether there is no status to wait for.
    pub(crate) is_settled: bool,
    pub(crate) is_marked_unfinished: bool,
}

impl Outcome {
    pub(crate) fn failed(inventory: &Inventory, error: Error) -> Self {
        Self {
            inventory: inventory.clone(),
            error: Some(error),
            ..Self::default()
        }
    }

    pub fn result(&self) -> Result<()> {
        self.error.clone().map_or(Ok(()), Err)
    }

    /// The objects with which `action` was taken.
    pub fn objects(&self, action: Action) -> impl Iterator<Item = &ObjectRef> {
        self.changes
            .iter()
            .filter(move |change| change.action == action)
            .map(|change| &change.object)
    }

    /// The objects that did not exist before.
    pub fn created(&self) -> Inventory {
        let created: HashSet<_> = self.objects(Action::Created).collect();
        let mut inventory = self.inventory.clone();
        inventory.retain(|object| created.contains(object));
        inventory
    }
}
