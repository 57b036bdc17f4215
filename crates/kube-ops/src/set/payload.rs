//! From an object as it was written to the body of its apply.

use std::collections::HashMap;

use aws_lc_rs::digest::{SHA256, digest as sha256};
use serde_json::Value;

use crate::{
    Object, ObjectRef, Owner,
    discovery::built_in_scope,
    object::{items, text},
};

/// Metadata that an object exported from a cluster carries, and that only the server may set.
const SERVER_SET: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// The object in its namespace, with the owner's marks and without what an apply cannot carry.
pub(crate) fn payload(object: &Object, place: &ObjectRef, owner: &Owner) -> Value {
    let mut body = object.stored_form();
    if let Value::Object(metadata) = &mut body["metadata"] {
        metadata.retain(|key, _| key != "namespace" && !SERVER_SET.contains(&key.as_str()));
        metadata.extend(
            place
                .namespace
                .clone()
                .map(|namespace| ("namespace".to_owned(), namespace.into())),
        );
    }
    for (field, marks) in [
        ("labels", &owner.labels),
        ("annotations", &owner.annotations),
    ] {
        for (key, value) in marks {
            body["metadata"][field][key] = value.as_str().into();
        }
    }
    if let Value::Object(fields) = &mut body
        && built_in_scope(place).is_some()
    {
        fields.remove("status");
    }
    if place.runs_pods() || place.is("batch", "CronJob") {
        drop_shadowed_variables(&mut body);
    }
    body
}

/// A fingerprint of a value: 128 bits of its SHA-256.
pub fn digest(value: &Value) -> String {
    let hash = sha256(&SHA256, &serde_json::to_vec(value).unwrap_or_default());
    hex::encode(&hash.as_ref()[..16])
}

/// An apply refuses a variable that is named twice. Charts do that to override one, and the last is what counts.
fn drop_shadowed_variables(value: &mut Value) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(drop_shadowed_variables),
        Value::Object(fields) => {
            if let Some(variables) = fields.get_mut("env") {
                keep_last_of_each_name(variables);
            }
            fields.values_mut().for_each(drop_shadowed_variables);
        }
        _ => {}
    }
}

fn keep_last_of_each_name(variables: &mut Value) {
    let all = items(variables);
    let last: HashMap<_, _> = all
        .iter()
        .enumerate()
        .map(|(index, variable)| (text(&variable["name"]), index))
        .collect();
    if last.len() == all.len() {
        return;
    }
    // An earlier value that is expanded into another before it is overridden cannot go.
    let is_needed = |index: usize, name: &str| {
        let reference = format!("$({name})");
        last[name] == index
            || all[index..=last[name]]
                .iter()
                .any(|later| text(&later["value"]).contains(&reference))
    };
    let kept = all
        .iter()
        .enumerate()
        .filter(|(index, variable)| is_needed(*index, text(&variable["name"])));
    *variables = kept.map(|(_, variable)| variable.clone()).collect();
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn body(yaml: &str) -> Value {
        let object = crate::parse_objects(yaml).unwrap().remove(0);
        payload(&object, &object.reference(), &Owner::default())
    }

    #[test]
    fn string_data_overrides_data() {
        let secret = body(
            "{apiVersion: v1, kind: Secret, metadata: {name: a, uid: x}, data: {a: eA==, w: \"eA\\n==\"}, stringData: {a: b}}",
        );
        assert_eq!(
            secret,
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"a": "Yg==", "w": "eA=="}})
        );
    }

    #[test]
    fn the_last_variable_of_a_name_counts() {
        let pod = body(
            "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{env: \
             [{name: A, value: one}, {name: B}, {name: A, value: two}]}]}}",
        );
        assert_eq!(
            pod["spec"]["containers"][0]["env"],
            json!([{"name": "B"}, {"name": "A", "value": "two"}])
        );
    }
}
