//! What is remembered of a set between operations.
//!
//! Whoever changes or removes a field takes it out of our entry in `managedFields`. So while that entry stays as we
//! left it, none of our fields has changed, and an object's metadata is enough to tell.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Claim, Owner, digest, placed_offline};
use crate::{FieldSet, Object, ObjectRef, Rules, object::Key};

/// The objects that are ours, with fingerprints of how they were left. It holds no field's value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inventory {
    /// The field manager of the last complete apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) manager: Option<String>,
    pub(crate) entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub(crate) object: ObjectRef,
    /// A custom kind's name in URLs, which spares a refresh the discovery.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) plural: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) uid: Option<String>,
    /// Of what we applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) digest: Option<String>,
    /// Of our entry in `managedFields`, when it covered all that we applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stamp: Option<String>,
    /// That entry's time. Another time means that someone else has applied under our name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) applied_at: Option<String>,
    /// A resource version at which the object was ours alone. A write guarded by it needs no read first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sole_version: Option<String>,
    /// Whether it is a Job that the cluster deletes once it has finished.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) expires: bool,
    /// Whether we may never have written it, so that an object of its name is ours only with our mark.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_unconfirmed: bool,
}

impl Inventory {
    /// Adds objects of which nothing is remembered, such as those of an imported set.
    pub fn assume(&mut self, objects: &[Object], namespace: &str) {
        let mut known: HashSet<_> = self.objects().map(ObjectRef::key).collect();
        for (reference, object) in placed_offline(objects, namespace) {
            // A custom kind's scope is unknown here, so a known object of the whole cluster counts too.
            let global = reference.unplaced();
            if !known.contains(&global.key()) && known.insert(reference.key()) {
                self.entries
                    .push(Entry::new(reference, None, object.value()));
            }
        }
    }

    /// [`Inventory::assume`] for objects that may never have been written, such as those of a failed apply.
    pub fn assume_if_marked(&mut self, objects: &[Object], namespace: &str) {
        let known = self.entries.len();
        self.assume(objects, namespace);
        self.entries.iter_mut().skip(known).for_each(Entry::doubt);
    }

    /// Makes the next survey and apply look at every object in full.
    pub fn forget_fingerprints(&mut self) {
        for entry in &mut self.entries {
            entry.forget_fingerprints();
            entry.applied_at = None;
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectRef> {
        self.entries.iter().map(|entry| &entry.object)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&ObjectRef) -> bool) {
        self.entries.retain(|entry| keep(&entry.object));
    }

    /// Whether an apply of the set has ever finished. That of an imported one has not.
    pub fn was_applied(&self) -> bool {
        self.manager.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn by_key(&self) -> HashMap<Key, &Entry> {
        self.entries
            .iter()
            .map(|entry| (entry.object.key(), entry))
            .collect()
    }
}

impl Entry {
    pub(crate) fn new(object: ObjectRef, plural: Option<String>, content: &Value) -> Self {
        let expires =
            object.is("batch", "Job") && content["spec"]["ttlSecondsAfterFinished"].is_number();
        Self {
            object,
            plural,
            uid: None,
            digest: None,
            stamp: None,
            applied_at: None,
            sole_version: None,
            expires,
            is_unconfirmed: false,
        }
    }

    pub(crate) fn forget_fingerprints(&mut self) {
        (self.digest, self.stamp, self.sole_version) = (None, None, None);
    }

    /// A Job that may never have been created must not pass for one that has run, either.
    pub(crate) fn doubt(&mut self) {
        (self.is_unconfirmed, self.expires) = (true, false);
    }

    /// Whether none of our fields has changed since the stamp was taken.
    pub(crate) fn is_untouched(&self, live: &Value, owner: &Owner) -> bool {
        self.stamp.is_some() && self.stamp == stamp(live, owner)
    }

    /// Remembers a live object that agrees with what we applied. `is_covered` says that we hold every such field.
    pub(crate) fn observe(&mut self, live: &Value, owner: &Owner, rules: &Rules, is_covered: bool) {
        let managers = FieldSet::managers(live);
        self.uid = live["metadata"]["uid"].as_str().map(str::to_owned);
        self.applied_at = managers
            .iter()
            .find(|manager| owner.is(manager))
            .map(|manager| manager.time.to_owned());
        // The keys of list items are part of `managedFields`, and may be confidential.
        self.stamp = stamp(live, owner).filter(|_| is_covered && !rules.confidential);
        self.observe_version(live, owner);
    }

    pub(crate) fn observe_version(&mut self, live: &Value, owner: &Owner) {
        let managers = FieldSet::managers(live);
        let is_sole = managers
            .iter()
            .all(|manager| owner.is(manager) || manager.subresource == Some("status"))
            && matches!(owner.claim(live), Claim::Ours)
            && !owner.keeps(live);
        self.sole_version = live["metadata"]["resourceVersion"]
            .as_str()
            .filter(|_| is_sole)
            .map(str::to_owned);
    }
}

fn stamp(live: &Value, owner: &Owner) -> Option<String> {
    let metadata = &live["metadata"];
    let ours = FieldSet::managers(live)
        .into_iter()
        .filter(|manager| owner.includes(manager));
    let ours: Vec<_> = ours
        .map(|manager| json!([manager.name, manager.time, manager.fields.json()]))
        .collect();
    let is_sound =
        metadata["deletionTimestamp"].is_null() && matches!(owner.claim(live), Claim::Ours);
    (is_sound && !ours.is_empty()).then(|| digest(&json!([metadata["uid"], ours])))
}
