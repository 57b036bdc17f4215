//! Works out on our side the object that an apply would make. Unlike the server's merge, it allows repeated keys.

use kube_client::json::{entries, items};
use serde_json::Value;

use crate::managed_fields::{Holders, ListType};

/// Returns `live` with the values of `wanted`, and without the other fields that only we hold.
///
/// In each list our items come first, so an index that the result shares with `wanted` leads to the same item.
pub(super) fn merge(wanted: &Value, live: &Value, holders: &Holders) -> Value {
    match (wanted, live) {
        _ if holders.is_atomic() => wanted.clone(),
        (Value::Object(fields), Value::Object(_)) => {
            let ours = fields.iter().map(|(name, value)| {
                (
                    name.clone(),
                    merge(value, &live[name], &holders.field(name)),
                )
            });
            let others = entries(live).filter(|(name, _)| !fields.contains_key(*name));
            let others = others.filter_map(|(name, value)| {
                Some((name.clone(), not_ours(value, &holders.field(name))?))
            });
            ours.chain(others).collect()
        }
        (Value::Array(list), Value::Array(_)) => match holders.list_type() {
            ListType::Atomic => wanted.clone(),
            list_type => merge_items(list, items(live), &list_type, holders),
        },
        _ => wanted.clone(),
    }
}

fn merge_items(wanted: &[Value], live: &[Value], list_type: &ListType, holders: &Holders) -> Value {
    let keys: Vec<_> = wanted
        .iter()
        .map(|item| list_type.step_to(0, item))
        .collect();
    let ours = wanted.iter().zip(&keys).map(|(item, key)| {
        let is_repeated = keys.iter().filter(|other| *other == key).count() > 1;
        match live.iter().rfind(|found| key.selects(0, found)) {
            Some(found) if !is_repeated => merge(item, found, &holders.item(found)),
            _ => item.clone(),
        }
    });
    let others = live
        .iter()
        .filter(|item| !keys.iter().any(|key| key.selects(0, item)));
    // An item that we added goes as a whole, since it would be left without its key.
    let others = others
        .filter(|item| holders.item(item).ours.is_empty())
        .cloned();
    ours.chain(others).collect()
}

/// What remains of a value that we no longer declare.
fn not_ours(live: &Value, holders: &Holders) -> Option<Value> {
    match live {
        _ if holders.ours.is_empty() => Some(live.clone()),
        _ if holders.others.is_empty() => None,
        Value::Object(_) if !holders.is_atomic() => {
            Some(merge(&Value::Object(serde_json::Map::new()), live, holders))
        }
        Value::Array(_) if !holders.is_atomic() => {
            Some(merge(&Value::Array(Vec::new()), live, holders))
        }
        _ => Some(live.clone()),
    }
}
