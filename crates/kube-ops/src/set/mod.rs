//! What the verbs for sets of objects take, remember and return.

mod body;
mod fingerprint;
mod inventory;
mod locate;
mod outcome;
mod owner;
mod rules;
mod stage;

pub(crate) use body::apply_body;
pub(crate) use fingerprint::has_generation;
pub use inventory::Inventory;
pub(crate) use inventory::{Entry, Rewrite, held_count};
pub(crate) use locate::{Located, locate, locate_inventory};
pub(crate) use outcome::Applied;
pub use outcome::{Action, Change, Outcome};
pub use owner::RELEASED;
pub(crate) use owner::{JOURNAL, JOURNAL_MANAGER, Ownership};
pub use owner::{Mark, Owner};
pub use rules::{IgnoredField, Rules};
pub(crate) use stage::Stage;

use crate::object::{Object, ObjectIndex};

/// Objects that are applied, compared and deleted together.
#[derive(Clone, Debug)]
pub struct ObjectSet {
    /// Of two that name the same object, the last counts.
    pub objects: Vec<Object>,
    /// The namespace of the objects that need one and name none.
    pub namespace: String,
    pub owner: Owner,
}

impl ObjectSet {
    pub fn index(&self) -> ObjectIndex {
        ObjectIndex::new(&self.objects, &self.namespace)
    }
}
