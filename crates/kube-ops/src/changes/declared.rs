//! The changes that follow from two versions of a set and from its inventory, with no look at the cluster.

use std::collections::HashMap;

use kube_client::{ObjectKey, ObjectRef, Resource};
use serde_json::Value;

use super::{Changes, Entry, Fate, Field, Key, field::Values};
use crate::{
    delete::holds_data_by_itself,
    diff::{Autoscalers, Detail, Difference, FieldChange},
    field_path::FieldPath,
    object::{Kind, Object, ObjectIndex, defined_kinds, kind_of},
    set::{self, Inventory, ObjectSet, Owner, Rules, apply_body},
};

impl Changes {
    /// Compares the `old` objects with those of `set`. The `inventory` knows which fields are left to others, and the
    /// objects that are ours although `old` lacks them, as after a failed apply.
    pub fn between(
        old: &ObjectIndex,
        set: &ObjectSet,
        inventory: &Inventory,
        rules: &Rules,
        detail: Detail,
    ) -> Self {
        let comparer = Comparer {
            remembered: inventory.by_key(),
            defined: defined_kinds(&set.objects),
            autoscalers: Autoscalers::new(set, inventory),
            owner: &set.owner,
            rules,
            detail: if rules.confidential {
                Detail::Off
            } else {
                detail
            },
        };
        let (new, mut changes) = (set.index(), Self::none(detail));
        let declared = new.iter().filter_map(|(reference, object)| {
            comparer.declared(reference, old.get(reference), object)
        });
        let known = old.iter().map(|(reference, _)| reference);
        let dropped = known
            .chain(inventory.objects())
            .filter(|reference| !new.contains(reference))
            .map(|reference| comparer.dropped(reference, old.get(reference)));
        for entry in declared.chain(dropped) {
            if let Some(object) = &entry.object {
                changes.entries.insert(Key::of(object), entry);
            }
        }
        changes
    }

    /// Adds the drift that the apply repairs. A line that names no object is about the set as a whole.
    pub fn repairing(mut self, drift: &[String], whole: &str) -> Self {
        for line in drift {
            let (title, difference) = line.split_once(": ").unwrap_or((whole, line));
            let listed = self.entries.range(Key::titled(title)..).next();
            let listed = listed.map(|(key, _)| key).filter(|key| key.title == title);
            let key = listed.cloned().unwrap_or_else(|| Key::titled(title));
            let repaired = || Entry::new(Fate::Repair, None, Vec::new());
            let entry = self.entries.entry(key).or_insert_with(repaired);
            if difference == Difference::MISSING
                && matches!(entry.fate, Fate::Update | Fate::Repair)
            {
                (entry.fate, entry.fields) = (Fate::Create, Vec::new());
            }
            if !entry.fields.iter().any(|field| field.name == difference) {
                entry.fields.push(Field::named('!', difference));
            }
        }
        self
    }

    /// Adds the live values that the last refresh found in drifted fields, where those cannot be secret. A field that
    /// the `rules` have ignored since then is not repaired.
    pub fn reverting(mut self, inventory: &Inventory, rules: &Rules) -> Self {
        for remembered in &inventory.entries {
            let keys = [
                Key::of(&remembered.object),
                Key::titled(remembered.object.to_string()),
            ];
            let listed = keys.into_iter().find(|key| self.entries.contains_key(key));
            let Some(entry) = listed.and_then(|key| self.entries.get_mut(&key)) else {
                continue;
            };
            let is_ignored = |path: FieldPath| {
                (rules.ignored_in(&remembered.object)).any(|ignored| ignored.covers(&path))
            };
            (entry.fields)
                .retain(|field| field.sign != '!' || !field.name.parse().is_ok_and(is_ignored));
            for (path, live, declared) in &remembered.drifted_values {
                let name = path.to_string();
                for field in entry.fields.iter_mut().filter(|field| field.name == name) {
                    let new = match &field.values {
                        Values::Shown { new, .. } => new,
                        Values::Hidden if field.sign == '!' => declared,
                        _ => continue,
                    };
                    field.values = Values::Shown {
                        old: live.clone(),
                        new: new.clone(),
                    };
                }
            }
        }
        (self.entries).retain(|_, entry| entry.fate != Fate::Repair || !entry.fields.is_empty());
        self
    }

    /// Adds the objects of a set whose next version is not known, so that any of them may change or leave.
    pub fn rewriting(mut self, inventory: &Inventory, rules: &Rules) -> Self {
        for object in inventory.objects() {
            let fate = if rules.allows_deleting(object) || rules.allows_recreating(object) {
                "apply (or delete with the loss of its data, as the write-only argument says)"
            } else {
                "apply (or drop, as the write-only argument says)"
            };
            self.set(object, Fate::Other(fate.to_owned()));
        }
        self
    }

    /// Adds the objects of a set that is removed while its data stays.
    pub fn dropping(mut self, inventory: &Inventory, rules: &Rules) -> Self {
        for object in inventory.objects() {
            self.set(object, fate_of_dropped(object, None, rules));
        }
        self
    }
}

struct Comparer<'a> {
    remembered: HashMap<ObjectKey, &'a set::Entry>,
    defined: HashMap<Kind, Resource>,
    autoscalers: Autoscalers,
    owner: &'a Owner,
    rules: &'a Rules,
    detail: Detail,
}

impl Comparer<'_> {
    fn remembered(&self, reference: &ObjectRef) -> Option<&set::Entry> {
        let keys = [reference.key(), reference.without_namespace().key()];
        keys.iter()
            .find_map(|key| self.remembered.get(key).copied())
    }

    /// A custom kind may belong to the whole cluster, so a namespace that nobody named would be a guess.
    fn located(&self, reference: &ObjectRef, object: Option<&Object>) -> ObjectRef {
        let is_guess = !reference.is_built_in()
            && !self.defined.contains_key(&kind_of(reference))
            && object.is_some_and(|object| object.namespace().is_none());
        match self.remembered(reference) {
            Some(entry) => entry.object.clone(),
            None if is_guess => reference.without_namespace(),
            None => reference.clone(),
        }
    }

    fn declared(&self, reference: &ObjectRef, old: Option<&Object>, new: &Object) -> Option<Entry> {
        let body = |object| apply_body(object, reference, &Owner::default());
        let (fate, fields) = match old {
            // Even an object that stays as it is gets the marks of its new owner.
            Some(old) if old == new && !self.owner.is_imported => return None,
            Some(old) => {
                let fields = self.changed_fields(reference, [&body(old), &body(new)]);
                if fields.is_empty() && !self.owner.is_imported {
                    return None;
                }
                let is_scaled = fields.iter().any(|field| field.name == "spec.replicas");
                if is_scaled && deletes_claims_by_scaling(old, new) {
                    (Fate::ScaleDown, fields)
                } else {
                    (Fate::Update, fields)
                }
            }
            None if self.remembered(reference).is_some() => (Fate::Update, Vec::new()),
            None => (
                Fate::Create,
                Field::of_new(reference, new.value(), self.detail),
            ),
        };
        let spec = &new.value()["spec"];
        Some(Entry {
            keeps_pods: spec["updateStrategy"]["type"] == "OnDelete" || spec["paused"] == true,
            may_lose_data: self.rules.allows_recreating(reference),
            ..Entry::new(fate, Some(&self.located(reference, Some(new))), fields)
        })
    }

    fn changed_fields(&self, reference: &ObjectRef, bodies: [&Value; 2]) -> Vec<Field> {
        let remembered = self.remembered(reference);
        let is_autoscaled = self.autoscalers.is_scaled_by_set(reference);
        let replicas = is_autoscaled.then(|| FieldPath::of_fields(&["spec", "replicas"]));
        let held = remembered.iter().flat_map(|entry| &entry.left_to_others);
        let left_to_others: Vec<_> = (self.rules.ignored_in(reference))
            .chain(held)
            .chain(&replicas)
            .collect();
        Field::between(reference, bodies, self.detail, |change| {
            // What an import read includes the server's defaults, which come back when they are removed.
            let may_be_default = self.owner.is_imported && change.new.is_null();
            let is_left = |path: &&FieldPath| lies_within(change, path, bodies);
            !may_be_default && !left_to_others.iter().any(is_left)
        })
    }

    fn dropped(&self, reference: &ObjectRef, old: Option<&Object>) -> Entry {
        let fate = if old.is_some_and(|old| self.owner.keeps_declared(old)) {
            Fate::Keep
        } else {
            fate_of_dropped(reference, old, self.rules)
        };
        Entry::new(fate, Some(&self.located(reference, old)), Vec::new())
    }
}

fn deletes_claims_by_scaling(old: &Object, new: &Object) -> bool {
    let [old, new] = [old, new].map(|set| &set.value()["spec"]);
    let replicas = |spec: &Value| spec["replicas"].as_u64().unwrap_or(1);
    new["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete"
        && new["volumeClaimTemplates"][0].is_object()
        && replicas(new) < replicas(old)
}

fn fate_of_dropped(object: &ObjectRef, declared: Option<&Object>, rules: &Rules) -> Fate {
    let spec = declared.map_or(&Value::Null, |declared| &declared.value()["spec"]);
    if rules.allows_deleting(object) {
        Fate::DeleteWithData
    } else if holds_data_by_itself(object, spec) {
        Fate::Keep
    } else if object.is("", "PersistentVolumeClaim") {
        Fate::KeepIfData
    } else {
        Fate::Delete
    }
}

/// Two spellings of a path agree if they lead to the very same value.
fn lies_within(change: &FieldChange, outer: &FieldPath, bodies: [&Value; 2]) -> bool {
    let steps = change.path.steps().iter().take(outer.steps().len());
    let start: FieldPath = steps.cloned().collect();
    bodies.into_iter().any(|body| {
        let is_among = |value: &Value| {
            outer
                .all(body)
                .into_iter()
                .any(|it| std::ptr::eq(it, value))
        };
        start.get(body).is_some_and(is_among)
    })
}
