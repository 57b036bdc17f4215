//! What a patch remembers between runs.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube_client::{LiveObject, ObjectRef};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{FieldPatch, OnDestroy, PatchOwner, journal, qualified};
use crate::{
    diff::same_value,
    error::{Error, Result},
    field_path::FieldPath,
    managed_fields::{ManagedPath, Manager, edit},
};

/// The fields that a patch holds, and what they were before. It may hold secrets.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PatchState {
    pub(super) manager: String,
    pub(super) uid: String,
    /// Each value is as the server stored it, which may be spelled otherwise than it was sent.
    pub(super) held: Vec<(ManagedPath, Value)>,
    #[serde(rename = "earlier")]
    pub(super) overwritten: Vec<Overwritten>,
}

/// A field as it was before the patch.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Overwritten {
    #[serde(rename = "place")]
    pub(super) path: ManagedPath,
    /// This is null if the value is not known, because only a state that we do not have held it.
    pub(super) value: Value,
    /// The `managedFields` entries, without their fields, of the managers that lost this one.
    pub(super) owners: Vec<ManagedFieldsEntry>,
}

impl PatchState {
    /// The state of a patch of which only the manager is remembered.
    pub fn of(manager: &str) -> Self {
        Self::empty(&qualified(manager))
    }

    /// The state of a patch that takes over from another tool's `manager`, without having read its target.
    pub fn empty(manager: &str) -> Self {
        Self {
            manager: manager.to_owned(),
            ..Self::default()
        }
    }

    /// Takes over what `manager` has applied, and also returns that as the object of a patch.
    pub fn import(live: &LiveObject, manager: &str) -> Result<(Self, Value)> {
        if Manager::applier(live, manager).is_none() {
            let others: Vec<_> = Manager::all(live)
                .filter(|other| other.applied)
                .map(|other| other.name)
                .collect();
            let others = if others.is_empty() {
                "none".into()
            } else {
                others.join(", ")
            };
            return Err(Error::NoSuchManager {
                target: live.reference().clone().into(),
                manager: manager.into(),
                others,
            });
        }
        let mut state = Self::empty(manager);
        state.sync_with(live);
        state.held = held_in(live, manager);
        let object = object_of(live, &state.held);
        Ok((state, object))
    }

    pub fn manager(&self) -> &str {
        &self.manager
    }

    /// Whether another resource has taken the patch over. One without a token, as version 0.1.0 left it, is ours.
    pub fn is_taken(&self, live: &LiveObject, owner: &PatchOwner) -> bool {
        let is_another = |token: String| token != owner.token;
        !owner.is_imported
            && journal::read(live, &self.manager)
                .owner
                .is_some_and(is_another)
    }

    /// The overwritten fields that keep the patch's value when it lets go, since their earlier one is not known.
    pub fn unrestorable(&self) -> Vec<FieldPath> {
        self.overwritten
            .iter()
            .filter(|field| field.value.is_null())
            .map(|field| field.path.field_path())
            .collect()
    }

    /// The fields that have another value now or that the patch has lost, and those that an unrecorded apply added.
    pub fn drift(&self, patch: &FieldPatch, live: &LiveObject) -> Vec<FieldPath> {
        let has_drifted = |(path, value): &&(ManagedPath, Value)| match path.get(live.json()) {
            Some(found) if found == value => !self.holds(live, path),
            Some(found) => !same_value(path.field_path().steps(), value, found),
            None => true,
        };
        let changed = self
            .held
            .iter()
            .filter(has_drifted)
            .map(|(path, _)| path.field_path());
        let declared = patch.object.stored_form();
        let unknown = held_in(live, &self.manager)
            .into_iter()
            .filter(|(path, _)| self.held.iter().all(|(held, _)| held != path));
        let added = unknown
            .map(|(path, _)| path.field_path())
            .filter(|path| path.get(&declared).is_none());
        changed.chain(added).collect()
    }

    fn holds(&self, live: &LiveObject, path: &ManagedPath) -> bool {
        Manager::applier(live, &self.manager)
            .is_some_and(|manager| manager.fields.at(path).is_some())
    }

    fn other_holders<'a>(&self, live: &'a LiveObject, path: &ManagedPath) -> Vec<Manager<'a>> {
        Manager::all(live)
            .filter(|other| !other.is_applier(&self.manager) && other.fields.at(path).is_some())
            .collect()
    }

    /// Whether the fields of `wanted` are those that the patch alone holds in `live`, no more and no fewer.
    pub(super) fn holds_exactly(&self, wanted: &Value, live: &LiveObject) -> bool {
        let mut covered = ObjectRef::of(wanted).skeleton();
        let held = held_in(live, &self.manager);
        let overwritten = self.overwritten.iter().map(|field| &field.path);
        for path in held.iter().map(|(path, _)| path).chain(overwritten) {
            match path.get(wanted) {
                Some(value)
                    if self.holds(live, path) && self.other_holders(live, path).is_empty() =>
                {
                    path.set(&mut covered, value.clone());
                }
                _ => return false,
            }
        }
        covered == *wanted
    }

    /// Forgets what was known of an earlier object of this name, and learns what only the journal knows.
    pub(super) fn sync_with(&mut self, live: &LiveObject) {
        if self.uid != live.uid() {
            *self = Self {
                uid: live.uid().to_owned(),
                ..Self::empty(&self.manager)
            };
        }
        for field in journal::read(live, &self.manager).overwritten {
            if self
                .overwritten
                .iter()
                .all(|known| known.path != field.path)
            {
                self.overwritten.push(field);
            }
        }
    }

    /// Notes what the fields of `after` were in `live`.
    pub(super) fn note_overwritten(&mut self, live: &LiveObject, after: &LiveObject) {
        let was_taken = |path: &ManagedPath| {
            let was_held = self.holds(live, path) || self.held.iter().any(|(held, _)| held == path);
            was_held && !self.is_set_by_its_owner(live, path)
        };
        let mut noted: Vec<_> = self
            .overwritten
            .iter()
            .filter(|field| was_taken(&field.path))
            .cloned()
            .collect();
        for (path, new) in held_in(after, &self.manager) {
            let Some(value) = path.get(live.json()).filter(|_| !was_taken(&path)) else {
                continue;
            };
            let owners = self.other_holders(live, &path);
            // A field that we only share is noted too, since our own sets stop applying what a patch holds.
            let is_shared = !path.is_list_key() && !owners.iter().all(Manager::is_patch);
            if *value != new || owners.is_empty() || is_shared {
                // Another patch may be gone by then, and takes its fields back by itself if it is not.
                let owners = owners
                    .iter()
                    .filter(|owner| !owner.is_patch())
                    .map(|owner| edit::heading(owner.entry));
                noted.push(Overwritten {
                    value: value.clone(),
                    owners: owners.collect(),
                    path,
                });
            } else {
                // Of the patches that share a field, the last to let go restores it, so each has to know how.
                noted.extend(
                    owners
                        .iter()
                        .flat_map(|owner| journal::read(live, owner.name).overwritten)
                        .find(|field| field.path == path),
                );
            }
        }
        self.overwritten = noted;
    }

    /// Whether the field's owner has set it again since we took it, so that this is the value to restore. An edit by
    /// hand is only drift, unless the field was made by hand in the first place.
    fn is_set_by_its_owner(&self, live: &LiveObject, path: &ManagedPath) -> bool {
        let owners = self
            .overwritten
            .iter()
            .filter(|field| field.path == *path)
            .flat_map(|field| &field.owners);
        let owners: Vec<_> = owners.map(|entry| Manager::of(entry).name).collect();
        let is_owner = |manager: &Manager| {
            let is_a_tool = !manager.is_patch() && !manager.is_named("kubectl*");
            owners.contains(&manager.name) || is_a_tool && (manager.applied || owners.is_empty())
        };
        self.other_holders(live, path).iter().any(is_owner)
    }

    /// Adds to `body` the earlier value of each field that it lacks and that is still ours alone, and returns those
    /// fields. Whoever changes a field takes it, so such a field is as we left it.
    pub(super) fn restore_into(
        &self,
        body: &mut Value,
        live: &LiveObject,
        on_destroy: OnDestroy,
    ) -> Vec<Overwritten> {
        let is_restored = |Overwritten { path, .. }: &&Overwritten| {
            on_destroy == OnDestroy::Restore
                && path.get(body).is_none()
                && self.holds(live, path)
                && self.other_holders(live, path).is_empty()
        };
        let restored: Vec<_> = self
            .overwritten
            .iter()
            .filter(is_restored)
            .cloned()
            .collect();
        for field in &restored {
            let value = Some(&field.value)
                .filter(|value| !value.is_null())
                .or(field.path.get(live.json()));
            field.path.set(body, value.cloned().unwrap_or_default());
        }
        restored
    }

    /// The `managedFields` of `live` once the restored fields have gone back to their earlier owners.
    pub(super) fn hand_back(
        &self,
        live: &LiveObject,
        restored: &[Overwritten],
    ) -> Vec<ManagedFieldsEntry> {
        let mut entries = live.managed_fields().to_vec();
        for field in restored {
            edit::transfer(&mut entries, &field.path, &self.manager, &field.owners);
        }
        entries
    }
}

/// The values that `manager` holds, without its journal.
pub(super) fn held_in(live: &LiveObject, manager: &str) -> Vec<(ManagedPath, Value)> {
    let paths = Manager::applier(live, manager).map(|manager| manager.fields.leaves());
    let journal = journal::key(manager);
    let held = paths
        .into_iter()
        .flatten()
        .filter(|path| !path.ends_in(&journal))
        .filter_map(|path| {
            let value = path.get(live.json())?.clone();
            // A map that was sent empty is held, but what others put in it is theirs.
            let is_shared = Manager::all(live).any(|other| {
                other
                    .fields
                    .at(&path)
                    .is_some_and(|fields| !fields.is_leaf())
            });
            (!is_shared && value != json!({})).then_some((path, value))
        });
    held.collect()
}

/// The object of a patch that sets `fields` in `live`.
pub(super) fn object_of(live: &LiveObject, fields: &[(ManagedPath, Value)]) -> Value {
    let mut object = live.reference().skeleton();
    for (path, value) in fields {
        path.set(&mut object, value.clone());
    }
    object
}
