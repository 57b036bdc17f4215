//! What the verbs for sets of objects take, remember and return.

mod glance;
mod inventory;
mod locate;
mod outcome;
mod owner;
mod payload;
mod read;
mod stage;

use std::time::Duration;

use jiff::Timestamp;

pub(crate) use glance::Glances;
pub(crate) use inventory::Entry;
pub use inventory::Inventory;
pub(crate) use locate::{Located, placed_offline};
pub(crate) use outcome::Applied;
pub use outcome::{Action, Change, Outcome};
pub use owner::Owner;
pub(crate) use owner::{Claim, WINDLASS_MARK};
pub use payload::digest;
pub(crate) use payload::payload;
pub(crate) use read::{Purpose, ReadAhead};
pub(crate) use stage::Stage;

use crate::{FieldPath, Object, ObjectRef};

/// Objects that are applied, compared and removed together.
#[derive(Clone, Debug)]
pub struct ObjectSet {
    /// Of two that name the same object, the last counts.
    pub objects: Vec<Object>,
    /// The namespace of the objects that need one and name none.
    pub namespace: String,
    pub owner: Owner,
}

/// The user's say in how a set is treated.
#[derive(Clone, Debug, Default)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "the switches are independent"
)]
pub struct Rules {
    pub ignore_fields: Vec<IgnoredField>,
    /// Take over objects that exist and are not ours.
    pub take_ownership: bool,
    /// Objects that may be recreated although they hold data, as `Kind/name` or `Kind/namespace/name`.
    pub allow_recreate: Vec<String>,
    /// The set holds values of which not even a digest may be remembered, nor anything previewed.
    pub confidential: bool,
    /// Create a Job again although it has run and expired.
    pub rerun_expired_jobs: bool,
    /// This is a first apply, of which nothing is remembered if it fails. It resumes what an earlier one left, and
    /// its workloads are marked incomplete until [`crate::Session::mark_complete`].
    pub provisional: bool,
    /// How long to wait for a kind or a namespace that something else may be creating.
    pub patience: Duration,
    /// When the set was last known to be applied in full, by the server's clock, whoever applied it. A later write
    /// under our manager's name that the inventory does not know is someone else's.
    pub complete_at: Option<Timestamp>,
}

/// A field that is set when its object is created, and left to others from then on.
#[derive(Clone, Debug)]
pub struct IgnoredField {
    pub kind: Option<String>,
    pub name: Option<String>,
    pub path: FieldPath,
}

impl Rules {
    pub(crate) fn ignored_in(&self, object: &ObjectRef) -> impl Iterator<Item = &FieldPath> {
        let fields = self.ignore_fields.iter();
        fields
            .filter(|field| object.matches(field.kind.as_deref(), field.name.as_deref()))
            .map(|field| &field.path)
    }

    pub(crate) fn allows_recreating(&self, object: &ObjectRef) -> bool {
        self.allow_recreate
            .iter()
            .any(|entry| match entry.split('/').collect::<Vec<_>>()[..] {
                [kind, name] => object.matches(Some(kind), Some(name)),
                [kind, namespace, name] => {
                    object.matches(Some(kind), Some(name))
                        && object.namespace.as_deref() == Some(namespace)
                }
                _ => false,
            })
    }
}
