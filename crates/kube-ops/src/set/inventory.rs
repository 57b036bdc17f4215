//! What is remembered of a set between operations.
//!
//! Whoever changes or removes a field takes it out of our entry in `managedFields`. So while that entry stays as we
//! left it, none of our fields has changed, and an object's metadata is enough to tell.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use kube_client::{LiveObject, ObjectKey, ObjectRef};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Owner, Ownership, Rules};
use crate::{
    digest::digest,
    managed_fields::Manager,
    object::{Object, references},
};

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
    /// A custom kind's name in URLs, which saves a refresh from asking discovery.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) plural: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) uid: Option<String>,
    /// The digest of the body of our last apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) digest: Option<String>,
    /// The digest of our entry in `managedFields`, if that covered every field that we applied.
    #[serde(rename = "stamp", skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<String>,
    /// The time of that entry. A later time means that someone else has applied under our name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) applied_at: Option<Timestamp>,
    /// A resource version at which the object was ours alone. A write guarded by it needs no read first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sole_version: Option<String>,
    /// Whether it is a Job that the cluster deletes once it has finished.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) expires: bool,
    /// Whether we may never have written it. An object of its name is then ours only if it has our mark.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_unconfirmed: bool,
}

impl Inventory {
    /// Adds objects of which nothing is remembered, such as those of an imported set.
    pub fn assume(&mut self, objects: &[Object], namespace: &str) {
        let mut known: HashSet<_> = self.objects().map(ObjectRef::key).collect();
        for (reference, object) in references(objects, namespace).into_iter().zip(objects) {
            // A custom kind's scope is unknown here, so a known cluster-scoped object counts too.
            if !known.contains(&reference.without_namespace().key())
                && known.insert(reference.key())
            {
                self.entries
                    .push(Entry::new(reference, None, object.value()));
            }
        }
    }

    /// Like [`Inventory::assume`], for objects that may never have been written, such as those of a failed apply.
    pub fn assume_if_marked(&mut self, objects: &[Object], namespace: &str) {
        let known = self.entries.len();
        self.assume(objects, namespace);
        self.entries
            .iter_mut()
            .skip(known)
            .for_each(Entry::mark_unconfirmed);
    }

    /// Makes the next refresh and apply read every object in full.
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

    /// Whether an apply of the set has ever finished. That of an imported set has not.
    pub fn was_applied(&self) -> bool {
        self.manager.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn by_key(&self) -> HashMap<ObjectKey, &Entry> {
        self.entries
            .iter()
            .map(|entry| (entry.object.key(), entry))
            .collect()
    }
}

impl Entry {
    pub(crate) fn new(object: ObjectRef, plural: Option<String>, content: &Value) -> Self {
        Self {
            expires: object.is("batch", "Job")
                && content["spec"]["ttlSecondsAfterFinished"].is_number(),
            object,
            plural,
            uid: None,
            digest: None,
            fingerprint: None,
            applied_at: None,
            sole_version: None,
            is_unconfirmed: false,
        }
    }

    pub(crate) fn forget_fingerprints(&mut self) {
        (self.digest, self.fingerprint, self.sole_version) = (None, None, None);
    }

    /// A Job that may never have been created must not be taken for one that has run and expired.
    pub(crate) fn mark_unconfirmed(&mut self) {
        (self.is_unconfirmed, self.expires) = (true, false);
    }

    /// Whether none of our fields has changed since the fingerprint was taken.
    pub(crate) fn is_untouched(&self, live: &LiveObject, owner: &Owner) -> bool {
        self.fingerprint.is_some() && self.fingerprint == fingerprint(live, owner)
    }

    /// Remembers a live object that agrees with what we applied. `is_covered` says that we hold every applied field.
    pub(crate) fn observe(
        &mut self,
        live: &LiveObject,
        owner: &Owner,
        rules: &Rules,
        is_covered: bool,
    ) {
        self.uid = Some(live.uid().to_owned());
        self.applied_at = Manager::applier(live, &owner.manager).and_then(|manager| manager.time);
        // The keys of list items are part of `managedFields`, and may be confidential.
        self.fingerprint = fingerprint(live, owner).filter(|_| is_covered && !rules.confidential);
        self.observe_version(live, owner);
    }

    pub(crate) fn observe_version(&mut self, live: &LiveObject, owner: &Owner) {
        let is_sole = Manager::all(live).all(|manager| {
            manager.is_applier(&owner.manager) || manager.subresource == Some("status")
        }) && owner.ownership(live) == Ownership::Ours
            && !owner.keeps(live);
        self.sole_version = is_sole.then(|| live.resource_version().to_owned());
    }
}

fn fingerprint(live: &LiveObject, owner: &Owner) -> Option<String> {
    let ours = Manager::all(live).filter(|manager| owner.includes(manager));
    let ours: Vec<_> = ours
        .map(|manager| json!([manager.name, manager.time, manager.fields.0]))
        .collect();
    let is_sound = !live.is_terminating() && owner.ownership(live) == Ownership::Ours;
    (is_sound && !ours.is_empty()).then(|| digest(&json!([live.uid(), ours])))
}
