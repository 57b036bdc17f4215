//! Reads and edits `metadata.managedFields`.

use serde_json::Value;

use super::place::Place;
use crate::{Manager, object::items};

pub(super) fn managers(live: &Value) -> &[Value] {
    items(&live["metadata"]["managedFields"])
}

/// Whether `entry` records what `manager` has applied.
pub(super) fn is_of(entry: &Value, manager: &str) -> bool {
    let found = Manager::of(entry);
    found.name == manager && found.applied && found.subresource.is_none()
}

pub(super) fn fields_of<'a>(live: &'a Value, manager: &str) -> Option<&'a Value> {
    managers(live)
        .iter()
        .find(|entry| is_of(entry, manager))
        .map(|entry| &entry["fieldsV1"])
}

pub(super) fn holds(live: &Value, manager: &str, place: &Place) -> bool {
    fields_of(live, manager).is_some_and(|fields| place.is_in(fields))
}

/// The entries of everyone but `manager` who holds `place`.
pub(super) fn others<'a>(
    live: &'a Value,
    manager: &'a str,
    place: &'a Place,
) -> impl Iterator<Item = &'a Value> {
    managers(live)
        .iter()
        .filter(move |entry| !is_of(entry, manager) && place.is_in(&entry["fieldsV1"]))
}

/// An entry less its fields and time: what is needed to find it again, or to make it anew.
pub(super) fn heading(entry: &Value) -> Value {
    let mut heading = entry.clone();
    if let Value::Object(fields) = &mut heading {
        fields.retain(|name, _| name != "fieldsV1" && name != "time");
    }
    heading
}

pub(super) fn give(managers: &mut Vec<Value>, to: &Value, place: &Place) {
    if let Some(entry) = managers.iter_mut().find(|entry| heading(entry) == *to) {
        place.add_to(&mut entry["fieldsV1"]);
    } else if to.is_object() {
        let mut entry = to.clone();
        place.add_to(&mut entry["fieldsV1"]);
        managers.push(entry);
    }
}
