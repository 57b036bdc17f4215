use kube_client::json::{entries, items, spelling};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::field_path::{FieldPath, Step};

/// A field, as the keys that lead to it in `fieldsV1`.
///
/// Unlike a [`FieldPath`], it keeps the types of a list item's keys, so the item can be written as well as found.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ManagedPath(pub(super) Vec<String>);

impl ManagedPath {
    /// This key says that a map or an item is held itself, apart from what is in it.
    pub(super) const ITSELF: &str = ".";

    pub(crate) fn field_path(&self) -> FieldPath {
        self.0.iter().filter_map(|key| step_of(key)).collect()
    }

    pub(crate) fn get<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        self.field_path()
            .get(object)
            .filter(|value| !value.is_null())
    }

    pub(crate) fn ends_in(&self, field: &str) -> bool {
        self.0.last().and_then(|key| key.strip_prefix("f:")) == Some(field)
    }

    /// Whether this is one of the fields by which a list tells its items apart.
    pub(crate) fn is_list_key(&self) -> bool {
        match self.field_path().steps() {
            [.., Step::Item(keys), Step::Field(name)] => keys.iter().any(|(key, _)| key == name),
            _ => false,
        }
    }

    /// Sets the field in `object`, and makes the maps and items on the way to it.
    pub(crate) fn set(&self, object: &mut Value, value: Value) {
        if let Some(field) = self
            .0
            .iter()
            .try_fold(object, |parent, key| child_of(parent, key))
        {
            *field = value;
        }
    }
}

/// Reads one key of `fieldsV1`.
pub(super) fn step_of(key: &str) -> Option<Step> {
    let parse = |json| serde_json::from_str::<Value>(json).ok();
    Some(match key.split_once(':')? {
        ("f", name) => Step::Field(name.to_owned()),
        ("i", index) => Step::Index(index.parse().ok()?),
        ("v", value) => Step::Item(vec![(String::new(), spelling(&parse(value)?))]),
        ("k", keys) => Step::Item(
            entries(&parse(keys)?)
                .map(|(key, value)| (key.clone(), spelling(value)))
                .collect(),
        ),
        _ => return None,
    })
}

fn child_of<'a>(parent: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let step = step_of(key)?;
    if let Step::Field(name) = &step {
        return (parent.is_object() || parent.is_null()).then(|| &mut parent[name]);
    }
    let found =
        (items(parent).iter().enumerate()).position(|(index, item)| step.selects(index, item));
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
