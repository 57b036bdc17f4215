use std::collections::HashSet;

use serde_json::Value;

use crate::{Error, Inventory, ObjectRef, Result};

/// What an apply or a removal did, whether or not it succeeded.
#[derive(Clone, Default)]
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
    /// Deleted and created again, because a field that cannot change did.
    Recreated,
    /// Taken from another owner, or from none.
    Adopted,
    /// Left by an earlier attempt that nothing remembers.
    Resumed,
    Deleted,
    /// Not deleted, because it is marked to be kept or is no longer ours.
    Kept,
}

/// An object as the apply left it.
#[derive(Clone)]
pub(crate) struct Applied {
    pub(crate) object: ObjectRef,
    /// The whole object, if the apply saw it.
    pub(crate) live: Option<Value>,
    /// Whether there is no status to wait for.
    pub(crate) is_settled: bool,
    pub(crate) is_marked_incomplete: bool,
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

/// Leaves the objects' content out, since it may be secret.
impl std::fmt::Debug for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Outcome")
            .field("changes", &self.changes)
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}
