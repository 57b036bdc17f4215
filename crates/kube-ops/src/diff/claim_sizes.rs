//! A claim can only grow. So once an update has grown one and then failed, putting the configuration back has to leave
//! the size as it is. Only a size that the user has made smaller is sent.

use kube_client::{LiveObject, ObjectKey, ObjectRef, json::items};
use serde_json::Value;

use crate::{
    object::{Object, ObjectIndex, Quantity},
    set::Rules,
};

const SIZE: &str = "/spec/resources/requests/storage";

/// Whether `object` is of a kind that asks for storage.
pub fn declares_claims(object: &Object) -> bool {
    let object = object.reference();
    object.is("", "PersistentVolumeClaim") || object.is("apps", "StatefulSet")
}

/// The claims and stateful sets of `new` that ask for less storage than they did in `old`.
pub fn shrunk_claims(old: &ObjectIndex, new: &ObjectIndex) -> Vec<ObjectKey> {
    let shrunk = new.iter().filter(|(reference, object)| {
        let before = old.get(reference);
        before.is_some_and(|old| !larger_sizes(reference, object.value(), old.value()).is_empty())
    });
    shrunk.map(|(reference, _)| reference.key()).collect()
}

/// Raises each size in `body` to the live one, unless the user has made it smaller.
pub(crate) fn keep_grown_sizes(body: &mut Value, live: &LiveObject, rules: &Rules) {
    let object = live.reference();
    if rules.shrunk.contains(&object.key()) {
        return;
    }
    for (pointer, size) in larger_sizes(object, body, live.json()) {
        if let Some(declared) = body.pointer_mut(&pointer) {
            declared.clone_from(size);
        }
    }
}

/// The sizes that are larger in `other` than in `body`, each with the JSON pointer to its place in `body`.
fn larger_sizes<'a>(
    object: &ObjectRef,
    body: &Value,
    other: &'a Value,
) -> Vec<(String, &'a Value)> {
    let mut claims = Vec::new();
    if object.is("", "PersistentVolumeClaim") {
        claims.push((SIZE.to_owned(), other));
    } else if object.is("apps", "StatefulSet") {
        let others = items(&other["spec"]["volumeClaimTemplates"]);
        for (index, template) in items(&body["spec"]["volumeClaimTemplates"])
            .iter()
            .enumerate()
        {
            let is_same = |it: &&Value| it["metadata"]["name"] == template["metadata"]["name"];
            let pointer = format!("/spec/volumeClaimTemplates/{index}{SIZE}");
            claims.extend(others.iter().find(is_same).map(|other| (pointer, other)));
        }
    }
    let larger = claims.into_iter().filter_map(|(pointer, other)| {
        let (declared, size) = (body.pointer(&pointer)?, other.pointer(SIZE)?);
        (Quantity::from_json(size)? > Quantity::from_json(declared)?).then_some((pointer, size))
    });
    larger.collect()
}
