//! Tells, without asking the server, that a patch only adds to its target.

use kube_client::{LiveObject, ObjectRef, json::entries};
use serde_json::Value;

use crate::managed_fields::Holders;

/// Whether applying `body` leaves every value of `live` as it is. Where that is in doubt, the answer is no.
pub(super) fn only_adds(body: &Value, live: &LiveObject) -> bool {
    let holders = Holders::of(live, |_| false);
    let identity = ObjectRef::of(body).skeleton();
    adds_to_map(body, live.json(), &identity, &holders)
}

fn adds_to_map(wanted: &Value, found: &Value, identity: &Value, holders: &Holders) -> bool {
    entries(wanted).all(|(name, wanted)| {
        let (found, identity, holders) = (&found[name], &identity[name], holders.field(name));
        // An atomic map, such as a selector, is replaced whole.
        let merges = identity.is_object() || holders.has_parts();
        found.is_null()
            || identity.is_string()
            || (merges
                && wanted.is_object()
                && found.is_object()
                && adds_to_map(wanted, found, identity, &holders))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_new_key_of_a_map_that_merges_is_an_addition() {
        let fields =
            json!({"f:spec": {"f:merged": {"f:a": {}}, "f:atomic": {}, "f:list": {"v:1": {}}}});
        let entry = json!({"manager": "other", "operation": "Apply", "fieldsV1": fields});
        let live = LiveObject::new(json!({
            "apiVersion": "example.com/v1",
            "kind": "Thing",
            "metadata": {"name": "it", "managedFields": [entry]},
            "spec": {"merged": {"a": 1}, "atomic": {"a": 1}, "unheld": {"a": 1}, "list": [1]},
        }))
        .unwrap();
        for (spec, is_addition) in [
            (json!({"new": [1], "merged": {"b": 1}}), true),
            (json!({"merged": {"a": 1}}), false),
            (json!({"merged": null}), false),
            (json!({"atomic": {"b": 1}}), false),
            (json!({"unheld": {"b": 1}}), false),
            (json!({"list": [2]}), false),
        ] {
            let mut body = live.reference().skeleton();
            body["metadata"]["labels"] = json!({"new": "1"});
            body["spec"] = spec;
            assert_eq!(only_adds(&body, &live), is_addition, "{body}");
        }
    }
}
