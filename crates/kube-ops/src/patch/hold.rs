//! What a patch remembers between runs.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PatchError, ownership, place::Place};
use crate::{
    FieldPath, FieldSet, Manager, ObjectRef, Step, digest,
    object::{entries, text},
    parse_duration,
};

const JOURNAL_PREFIX: &str = "patch.windlass.dev/";

/// The share of an object's 256 KiB of annotations that one patch allows itself.
const MOST_JOURNAL_BYTES: usize = 32 * 1024;

/// The fields that a patch holds, and what they were before. Keep it in private state.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Hold {
    pub(super) manager: String,
    pub(super) uid: String,
    /// Each value as the server stored it, which may be spelled otherwise than it was sent.
    pub(super) held: Vec<(Place, Value)>,
    pub(super) earlier: Vec<Earlier>,
}

/// A field as it was before the patch.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Earlier {
    pub place: Place,
    pub value: Value,
    /// The headings of the managers who lost it.
    pub owners: Vec<Value>,
}

impl Hold {
    /// A hold of which only the manager is remembered.
    pub fn of(manager: &str) -> Self {
        Self::empty(&super::qualified(manager))
    }

    fn empty(manager: &str) -> Self {
        Self {
            manager: manager.to_owned(),
            ..Self::default()
        }
    }

    /// Takes over what `manager` has applied. Also returns that, as the object of a patch.
    pub fn recover(live: &Value, manager: &str) -> Result<(Self, Value), PatchError> {
        let target = ObjectRef::of(live);
        if ownership::fields_of(live, manager).is_none() {
            let others: Vec<_> = FieldSet::managers(live)
                .iter()
                .filter(|other| other.applied)
                .map(|other| other.name)
                .collect();
            let others = if others.is_empty() {
                "none".into()
            } else {
                others.join(", ")
            };
            return Err(PatchError::NoSuchManager {
                target: Box::new(target),
                manager: manager.into(),
                others,
            });
        }
        let mut hold = Self::empty(manager);
        hold.meet(live);
        hold.held = held_in(live, manager);
        let mut object = target.skeleton();
        for (place, value) in &hold.held {
            place.put(&mut object, value.clone());
        }
        Ok((hold, object))
    }

    /// Removes the annotations in which patches keep earlier values.
    pub fn strip_journals(object: &mut Value) {
        let Some(Value::Object(metadata)) = object.get_mut("metadata") else {
            return;
        };
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.retain(|key, _| !key.starts_with(JOURNAL_PREFIX));
            if annotations.is_empty() {
                metadata.remove("annotations");
            }
        }
    }

    pub fn manager(&self) -> &str {
        &self.manager
    }

    /// The held fields that have another value now, or that the patch has lost.
    pub fn drift(&self, live: &Value) -> Vec<FieldPath> {
        let has_drifted = |(place, value): &&(Place, Value)| match place.get(live) {
            Some(found) if found == value => !ownership::holds(live, &self.manager, place),
            Some(found) => !is_respelling(place, found, value),
            None => true,
        };
        self.held
            .iter()
            .filter(has_drifted)
            .map(|(place, _)| place.path())
            .collect()
    }

    /// Whether the fields of `wanted` are those that the patch holds in `live`, no more and no fewer.
    pub(super) fn has_exactly(&self, wanted: &Value, live: &Value) -> bool {
        let mut covered = ObjectRef::of(wanted).skeleton();
        let held = held_in(live, &self.manager);
        let overwritten = self.earlier.iter().map(|earlier| &earlier.place);
        for place in held.iter().map(|(place, _)| place).chain(overwritten) {
            match place.get(wanted) {
                Some(value) if ownership::holds(live, &self.manager, place) => {
                    place.put(&mut covered, value.clone());
                }
                _ => return false,
            }
        }
        covered == *wanted
    }

    /// Forgets what was known of an earlier object of this name, and learns what only the journal knows.
    pub(super) fn meet(&mut self, live: &Value) {
        let uid = text(&live["metadata"]["uid"]);
        if self.uid != uid {
            *self = Self {
                uid: uid.to_owned(),
                ..Self::empty(&self.manager)
            };
        }
        for earlier in journal_of(live, &self.manager) {
            if self
                .earlier
                .iter()
                .all(|known| known.place != earlier.place)
            {
                self.earlier.push(earlier);
            }
        }
    }

    /// Notes what the fields of `after` were in `live`, where letting go alone would not bring that back.
    pub(super) fn note_overwritten(&mut self, live: &Value, after: &Value) {
        let was_taken = |place: &Place| {
            ownership::holds(live, &self.manager, place)
                || self.held.iter().any(|(held, _)| held == place)
        };
        self.earlier.retain(|earlier| was_taken(&earlier.place));
        for (place, new) in held_in(after, &self.manager) {
            let Some(value) = place.get(live).filter(|_| !was_taken(&place)) else {
                continue;
            };
            let owners: Vec<_> = ownership::others(live, &self.manager, &place).collect();
            if *value != new || owners.is_empty() {
                // Another patch may be gone by then, and takes its fields back by itself if it is not.
                let owners = owners
                    .into_iter()
                    .filter(|entry| !Manager::of(entry).is_patch());
                let owners = owners.map(ownership::heading).collect();
                self.earlier.push(Earlier {
                    value: value.clone(),
                    owners,
                    place,
                });
            } else {
                // Of patches that share a field, the last to let go restores it, so each has to know how.
                let shared = owners
                    .into_iter()
                    .flat_map(|entry| journal_of(live, Manager::of(entry).name))
                    .find(|earlier| earlier.place == place);
                self.earlier.extend(shared);
            }
        }
    }

    /// Writes the earlier values into an annotation of `body`, so that a run that is killed before it saves
    /// state loses nothing. Secrets stay out of it.
    pub(super) fn add_journal(&self, body: &mut Value) {
        let is_secret = ObjectRef::of(body).is("", "Secret");
        let mut room = MOST_JOURNAL_BYTES;
        let public = self
            .earlier
            .iter()
            .filter(|earlier| !is_secret && !earlier.place.ends_in("password"));
        let fits = |entry: &Value| {
            room.checked_sub(entry.to_string().len())
                .map(|left| room = left)
                .is_some()
        };
        let journal: Vec<_> = public.map(|earlier| json!(earlier)).filter(fits).collect();
        if !journal.is_empty() {
            body["metadata"]["annotations"][journal_key(&self.manager)] =
                Value::from(journal).to_string().into();
        }
    }
}

/// A manager's name need not be fit for an annotation's key.
pub(super) fn journal_key(manager: &str) -> String {
    format!("{JOURNAL_PREFIX}{:.8}", digest(&manager.into()))
}

fn journal_of(live: &Value, manager: &str) -> Vec<Earlier> {
    let journal = text(&live["metadata"]["annotations"][journal_key(manager)]);
    serde_json::from_str(journal).unwrap_or_default()
}

impl ObjectRef {
    /// An object with this identity and nothing else.
    pub fn skeleton(&self) -> Value {
        let mut object = json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": {"name": self.name}});
        if let Some(namespace) = &self.namespace {
            object["metadata"]["namespace"] = namespace.as_str().into();
        }
        object
    }
}

/// The values that `manager` holds, less its journal.
pub(super) fn held_in(object: &Value, manager: &str) -> Vec<(Place, Value)> {
    let places = ownership::fields_of(object, manager)
        .map(Place::all_in)
        .unwrap_or_default();
    let journal = journal_key(manager);
    let held = places
        .into_iter()
        .filter(|place| !place.ends_in(&journal))
        .filter_map(|place| {
            let value = place.get(object)?.clone();
            // A map that was sent empty is held, but what others put in it is theirs.
            let is_shared = ownership::managers(object)
                .iter()
                .any(|entry| place.is_divided_in(&entry["fieldsV1"]));
            (!is_shared && value != json!({})).then_some((place, value))
        });
    held.collect()
}

/// Whether two values are one duration, as a controller written in Go respells it. Free text is exempt.
pub(super) fn is_respelling(place: &Place, left: &Value, right: &Value) -> bool {
    let path = place.path();
    let is_in_spec = path.steps().first() == Some(&Step::Field("spec".into()));
    let is_text = path
        .steps()
        .iter()
        .any(|step| matches!(step, Step::Field(name) if name == "metadata" || name == "env"));
    let length = |value: &Value| parse_duration(value.as_str()?);
    is_in_spec && !is_text && length(left).is_some() && length(left) == length(right)
}

/// The names of all the fields in `value`, with none of their values, which may be secret.
pub(super) fn outline(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(outline).collect(),
        _ => entries(value)
            .map(|(name, value)| (name.clone(), outline(value)))
            .collect(),
    }
}
