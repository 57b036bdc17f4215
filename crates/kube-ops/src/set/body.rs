//! Turns a declared object into the body of its apply.

use std::collections::HashMap;

use kube_client::{
    ObjectRef,
    json::{items, text},
};
use serde_json::Value;

use super::Owner;
use crate::object::Object;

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
pub(crate) fn apply_body(object: &Object, reference: &ObjectRef, owner: &Owner) -> Value {
    let mut body = object.stored_form();
    if let Value::Object(metadata) = &mut body["metadata"] {
        metadata.retain(|key, _| key != "namespace" && !SERVER_SET.contains(&key.as_str()));
        metadata.extend(
            reference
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
        && reference.is_built_in()
    {
        fields.remove("status");
    }
    if reference.runs_pods() || reference.is("batch", "CronJob") {
        drop_shadowed_variables(&mut body);
    }
    body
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
        let object = crate::object::parse_objects(yaml).unwrap().remove(0);
        apply_body(&object, &object.reference(), &Owner::default())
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
