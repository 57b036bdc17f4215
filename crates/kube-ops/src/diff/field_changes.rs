//! The fields in which two versions of an object differ.

use std::collections::{BTreeMap, BTreeSet};

use kube_client::json::{entries, is_empty, items};
use serde_json::Value;

use crate::field_path::{FieldPath, Step};

pub(crate) struct FieldChange<'a> {
    pub(crate) path: FieldPath,
    /// A side on which the field is absent is null.
    pub(crate) old: &'a Value,
    pub(crate) new: &'a Value,
}

pub(crate) fn field_changes<'a>(old: &'a Value, new: &'a Value) -> Vec<FieldChange<'a>> {
    let mut found = Vec::new();
    collect(&FieldPath::default(), old, new, &mut found);
    found
}

fn collect<'a>(path: &FieldPath, old: &'a Value, new: &'a Value, found: &mut Vec<FieldChange<'a>>) {
    if old == new {
        return;
    }
    let before = found.len();
    let is_map = |value: &Value| value.is_object() || value.is_null();
    if is_map(old)
        && is_map(new)
        && !(matches!(path.steps().last(), Some(Step::Item(_))) && old.is_null() != new.is_null())
    {
        for name in entries(old)
            .chain(entries(new))
            .map(|(name, _)| name)
            .collect::<BTreeSet<_>>()
        {
            if old[name] != new[name] {
                collect(
                    &path.then(Step::Field(name.clone())),
                    &old[name],
                    &new[name],
                    found,
                );
            }
        }
        return;
    }
    if let Some((old, new)) = by_name(old).zip(by_name(new)) {
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let item = |items: &BTreeMap<&str, &'a Value>| {
                items.get(name).copied().unwrap_or(&Value::Null)
            };
            collect(
                &path.then(Step::Item(vec![("name".into(), (*name).into())])),
                item(&old),
                item(&new),
                found,
            );
        }
    } else if old.is_array() && items(old).len() == items(new).len() {
        for (index, (old, new)) in items(old).iter().zip(items(new)).enumerate() {
            collect(&path.then(Step::Index(index)), old, new, found);
        }
    }
    // With no difference inside a list, its order has changed.
    if found.len() == before && !(is_empty(old) && is_empty(new)) {
        found.push(FieldChange {
            path: path.clone(),
            old,
            new,
        });
    }
}

/// The items of a list in which each has a name of its own.
fn by_name(list: &Value) -> Option<BTreeMap<&str, &Value>> {
    let named: BTreeMap<_, _> = items(list)
        .iter()
        .map(|item| Some((item["name"].as_str()?, item)))
        .collect::<Option<_>>()?;
    ((list.is_array() || list.is_null()) && named.len() == items(list).len()).then_some(named)
}
