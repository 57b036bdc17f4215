//! What an apply will do to each object, for a person to review.

mod declared;
mod field;
mod forecast;
mod live;
#[cfg(test)]
mod tests;
mod text;
mod value_text;

use std::collections::BTreeMap;

use kube_client::ObjectRef;

pub use field::Field;
pub(crate) use live::effect;

use crate::diff::Detail;

/// The objects that an apply creates, updates and deletes, and whatever else it does.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Changes {
    detail: Detail,
    entries: BTreeMap<Key, Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// Such as `Deployment shop/web`.
    title: String,
    /// This tells apart two objects that have the same title.
    group: String,
}

#[derive(Clone, Debug)]
struct Entry {
    fate: Fate,
    object: Option<ObjectRef>,
    fields: Vec<Field>,
    /// Whether it is a workload whose pods stay as they are when its template changes.
    keeps_pods: bool,
    /// Whether `allow_recreate` lets an update cost it its data.
    may_lose_data: bool,
}

/// What happens to one object. A list for people is in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// What happens to a set as a whole, beginning with a verb.
    Whole(String),
    DeleteWithData,
    /// An update after which Kubernetes deletes claims of a StatefulSet.
    ScaleDown,
    Recreate,
    Keep,
    /// Only the live object can tell whether it holds data.
    KeepIfData,
    Delete,
    Update,
    Repair,
    Create,
    /// Whether it is needed depends on what the cluster has.
    CreateIfNeeded,
    /// Anything else, beginning with a verb.
    Other(String),
}

impl Key {
    fn of(object: &ObjectRef) -> Self {
        Self {
            title: object.to_string(),
            group: object.group().to_owned(),
        }
    }

    fn titled(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            group: String::new(),
        }
    }
}

impl Entry {
    fn new(fate: Fate, object: Option<&ObjectRef>, fields: Vec<Field>) -> Self {
        Self {
            fate,
            object: object.cloned(),
            fields,
            keeps_pods: false,
            may_lose_data: false,
        }
    }
}

impl Changes {
    pub fn none(detail: Detail) -> Self {
        Self {
            detail,
            entries: BTreeMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn has(&self, fate: &Fate) -> bool {
        self.entries.values().any(|entry| entry.fate == *fate)
    }

    /// Says what happens to `object`, in place of anything said before.
    pub fn set(&mut self, object: &ObjectRef, fate: Fate) {
        let key = self.key_of(object);
        self.entries
            .insert(key, Entry::new(fate, Some(object), Vec::new()));
    }

    /// Says what happens to something that is not one of the objects, such as a release or a hook.
    pub fn with_entry(mut self, title: impl Into<String>, fate: Fate) -> Self {
        self.entries
            .insert(Key::titled(title), Entry::new(fate, None, Vec::new()));
        self
    }

    /// Adds a field to `object`, which is updated unless something else happens to it.
    pub fn add_field(&mut self, object: &ObjectRef, field: Field) {
        let updated = || Entry::new(Fate::Update, Some(object), Vec::new());
        let entry = self.entries.entry(self.key_of(object));
        entry.or_insert_with(updated).fields.push(field);
    }

    pub fn extend(&mut self, other: Self) {
        self.entries.extend(other.entries);
    }

    /// A custom resource is listed without a namespace until its scope is known.
    fn key_of(&self, object: &ObjectRef) -> Key {
        let (placed, bare) = (Key::of(object), Key::of(&object.without_namespace()));
        if !self.entries.contains_key(&placed) && self.entries.contains_key(&bare) {
            bare
        } else {
            placed
        }
    }
}
