//! What is remembered of a set between operations.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use kube_client::{
    LiveObject, ObjectKey, ObjectRef,
    json::{items, text},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{JOURNAL, JOURNAL_MANAGER, ObjectSet, Owner, Ownership, Rules, fingerprint};
use crate::{
    digest::digest,
    field_path::FieldPath,
    managed_fields::Manager,
    object::{Object, references},
};

/// The objects that are ours, with fingerprints of how they were left. It holds no value that could be secret.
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
    /// While the object's metadata gives this fingerprint, it is as it was when it last matched that body.
    #[serde(rename = "stamp", skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<String>,
    /// The digest of the CA bundles that we declared, for a kind that has such.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bundles: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rewrites: Vec<Rewrite>,
    /// The fields that patches hold, and the replicas if someone else's autoscaler has set them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) left_to_others: Vec<FieldPath>,
    /// The live and the declared value of each drifted field that a preview may show.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) drifted_values: Vec<(FieldPath, Value, Value)>,
    /// For a confidential object, the time of our entry in `managedFields`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) applied_at: Option<Timestamp>,
    /// For a confidential object, how many fields we held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) held: Option<usize>,
    /// The digest of the latest note of additions that we know this object to bear.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) journal: Option<String>,
    /// A resource version at which the object was ours alone. A write guarded by it needs no read first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sole_version: Option<String>,
    /// Whether it is a Job that the cluster deletes once it has finished.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) expires: bool,
    /// Whether we may never have written it. An object of its name is then ours only if it has our mark.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_unconfirmed: bool,
    /// Whether an apply that was never recorded created it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_left_over: bool,
}

/// A field that the server or a webhook changed in our own write. It is no drift while both values stay the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rewrite {
    pub(crate) path: FieldPath,
    /// The digest of the value that we sent together with the one that was stored.
    pub(crate) digest: String,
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
        self.entries.iter_mut().for_each(Entry::forget_fingerprints);
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectRef> {
        self.entries.iter().map(|entry| &entry.object)
    }

    /// The objects that were as declared when they were last seen.
    pub fn in_sync(&self) -> impl Iterator<Item = &ObjectRef> {
        let entries = self.entries.iter();
        let in_sync =
            entries.filter(|entry| entry.fingerprint.is_some() && entry.left_to_others.is_empty());
        in_sync.map(|entry| &entry.object)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&ObjectRef) -> bool) {
        self.entries.retain(|entry| keep(&entry.object));
    }

    /// Forgets the left-over objects that `other` declares, so that pruning spares them.
    pub fn leave_to(&mut self, other: &ObjectSet) {
        if self.entries.iter().any(|entry| entry.is_left_over) {
            let declared = other.index();
            self.entries
                .retain(|entry| !entry.is_left_over || declared.get(&entry.object).is_none());
        }
    }

    /// Adds the objects of `newer`, which replace those with the same keys.
    pub fn merge(&mut self, newer: Self) {
        let replaced: HashSet<_> = newer.objects().map(ObjectRef::key).collect();
        self.retain(|object| !replaced.contains(&object.key()));
        self.entries.extend(newer.entries);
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
            bundles: bundles_digest(&object, content),
            object,
            plural,
            uid: None,
            digest: None,
            fingerprint: None,
            rewrites: Vec::new(),
            left_to_others: Vec::new(),
            drifted_values: Vec::new(),
            applied_at: None,
            held: None,
            journal: None,
            is_left_over: false,
            sole_version: None,
            is_unconfirmed: false,
        }
    }

    pub(crate) fn left_over(live: &LiveObject) -> Self {
        Self {
            is_unconfirmed: true,
            is_left_over: true,
            ..Self::new(live.reference().clone(), None, &Value::Null)
        }
    }

    pub(crate) fn forget_fingerprints(&mut self) {
        (self.fingerprint, self.sole_version) = (None, None);
        // Only the digest tells a Job that has run and expired from one that has changed since.
        self.digest.take_if(|_| !self.expires);
    }

    /// A Job that may never have been created must not be taken for one that has run and expired.
    pub(crate) fn mark_unconfirmed(&mut self) {
        (self.is_unconfirmed, self.expires) = (true, false);
    }

    /// Whether none of our fields has changed since the fingerprint was taken.
    pub(crate) fn is_untouched(&self, live: &LiveObject, owner: &Owner) -> bool {
        let is_sound = !live.is_terminating() && owner.ownership(live) == Ownership::Ours;
        let matches = |known: &String| {
            *known == fingerprint::by_version(live)
                || Some(known) == fingerprint::by_generation(live, owner).as_ref()
        };
        is_sound && self.fingerprint.as_ref().is_some_and(matches)
    }

    pub(crate) fn take_fingerprint(
        &mut self,
        live: &LiveObject,
        owner: &Owner,
        may_use_generation: bool,
    ) {
        let by_generation = may_use_generation.then(|| fingerprint::by_generation(live, owner));
        self.fingerprint = Some(
            by_generation
                .flatten()
                .unwrap_or_else(|| fingerprint::by_version(live)),
        );
    }

    /// Remembers a live object that agrees with what we applied.
    pub(crate) fn observe(&mut self, live: &LiveObject, owner: &Owner, rules: &Rules) {
        self.uid = Some(live.uid().to_owned());
        let applier = Manager::applier(live, &owner.manager).filter(|_| rules.confidential);
        self.applied_at = applier.and_then(|manager| manager.time);
        self.held = rules.confidential.then(|| held_count(live, owner));
        self.observe_version(live, owner);
    }

    pub(crate) fn observe_version(&mut self, live: &LiveObject, owner: &Owner) {
        let is_harmless = |manager: Manager| {
            manager.is_applier(&owner.manager)
                || manager.subresource == Some("status")
                || manager.name == JOURNAL_MANAGER
        };
        let is_sole = Manager::all(live).all(is_harmless)
            && owner.ownership(live) == Ownership::Ours
            && !owner.keeps(live);
        self.sole_version = is_sole.then(|| live.resource_version().to_owned());
    }

    /// Remembers the note of additions on `live`, and says whether it is new.
    pub(crate) fn observe_journal(&mut self, live: &LiveObject) -> bool {
        let found = live
            .annotation(JOURNAL)
            .map(|note| format!("{:.8}", digest(&note.into())));
        std::mem::replace(&mut self.journal, found) != self.journal
    }
}

pub(crate) fn held_count(live: &LiveObject, owner: &Owner) -> usize {
    owner
        .holders(live)
        .ours
        .iter()
        .map(|manager| manager.fields.leaves().len())
        .sum()
}

fn bundles_digest(object: &ObjectRef, content: &Value) -> Option<String> {
    let bundles = if object.kind.ends_with("WebhookConfiguration") {
        let clients = items(&content["webhooks"])
            .iter()
            .map(|webhook| &webhook["clientConfig"]);
        // Sorted and without repeats, so that a webhook that is added changes nothing.
        let bundles = clients.map(|client| text(&client["caBundle"]));
        json!(bundles.collect::<BTreeSet<_>>())
    } else if object.is_crd() {
        content["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"].clone()
    } else if object.is("apiregistration.k8s.io", "APIService") {
        content["spec"]["caBundle"].clone()
    } else {
        return None;
    };
    Some(format!("{:.8}", digest(&bundles)))
}
