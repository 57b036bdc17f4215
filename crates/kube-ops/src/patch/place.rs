use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    FieldPath, Step,
    field::step_of,
    object::{entries, is_empty, items},
};

/// A field, as the keys that lead to it in `fieldsV1`. Unlike a [`FieldPath`] it keeps the types of
/// a list item's keys, so the item can be written as well as found.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Place(Vec<String>);

/// Marks a map or an item that is held itself, apart from what is in it.
const ITSELF: &str = ".";

impl Place {
    /// The fields of a `fieldsV1` that have none below them.
    pub(super) fn all_in(fields: &Value) -> Vec<Self> {
        let mut places = Vec::new();
        let mut pending = vec![(Vec::new(), fields)];
        while let Some((keys, node)) = pending.pop() {
            for (key, child) in entries(node).filter(|(key, _)| *key != ITSELF) {
                let keys = [&keys[..], std::slice::from_ref(key)].concat();
                if is_empty(child) {
                    places.push(Self(keys));
                } else {
                    pending.push((keys, child));
                }
            }
        }
        places.sort();
        places
    }

    pub(super) fn path(&self) -> FieldPath {
        self.0.iter().filter_map(|key| step_of(key)).collect()
    }

    pub(super) fn get<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        self.path().get(object).filter(|value| !value.is_null())
    }

    pub(super) fn ends_in(&self, field: &str) -> bool {
        self.0.last().and_then(|key| key.strip_prefix("f:")) == Some(field)
    }

    pub(super) fn is_in(&self, fields: &Value) -> bool {
        self.node(fields).is_some()
    }

    /// Whether `fields` holds parts of this field one by one.
    pub(super) fn is_divided_in(&self, fields: &Value) -> bool {
        self.node(fields).is_some_and(|node| !is_empty(node))
    }

    fn node<'a>(&self, fields: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(fields, |node, key| node.get(key))
    }

    pub(super) fn add_to(&self, fields: &mut Value) {
        let leaf = self.0.iter().fold(fields, |node, key| &mut node[key]);
        if leaf.is_null() {
            *leaf = json!({});
        }
    }

    pub(super) fn remove_from(&self, fields: &mut Value) {
        remove(&self.0, fields);
    }

    /// Sets the field in `object`, and makes the maps and items on the way to it.
    pub(super) fn put(&self, object: &mut Value, value: Value) {
        let place = self
            .0
            .iter()
            .try_fold(object, |parent, key| child_of(parent, key));
        if let Some(place) = place {
            *place = value;
        }
    }
}

/// An empty node would mean that the whole of it is held, so emptied ones go too.
fn remove(keys: &[String], node: &mut Value) {
    let (Some((key, rest)), Value::Object(children)) = (keys.split_first(), node) else {
        return;
    };
    let Some(child) = children.get_mut(key) else {
        return;
    };
    remove(rest, child);
    if rest.is_empty() || entries(child).all(|(key, _)| key == ITSELF) {
        children.remove(key);
    }
}

fn child_of<'a>(parent: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let step = step_of(key)?;
    if let Step::Field(name) = &step {
        return (parent.is_object() || parent.is_null()).then(|| &mut parent[name]);
    }
    let found = items(parent)
        .iter()
        .enumerate()
        .position(|(index, item)| step.selects(index, item));
    if parent.is_null() {
        *parent = json!([]);
    }
    let list = parent.as_array_mut()?;
    if found.is_none() {
        list.push(serde_json::from_str(key.split_once(':')?.1).ok()?);
    }
    let index = found.unwrap_or(list.len() - 1);
    list.get_mut(index)
}
