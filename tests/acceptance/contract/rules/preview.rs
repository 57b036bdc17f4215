//! A preview promises no change that the apply skips, and hides none that it makes.

use serde_json::Value;
use testbed::{Plan, text};

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(the_preview_names_exactly_the_objects_that_change);

fn the_preview_names_exactly_the_objects_that_change(trial: &Trial) {
    apply_and_compare(trial, &trial.configure(trial.block(First)).plan());

    let update = trial.configure(trial.block(Second)).plan();
    update.assert_contains(trial.row.field_name);
    apply_and_compare(trial, &update);
    trial.site.assert_has(Second);
}

#[track_caller]
fn apply_and_compare(trial: &Trial, plan: &Plan) {
    let before = trial.objects();
    plan.apply();
    let planned = plan.after(&trial.address());
    let changes = planned["changes"].as_object().expect("`changes` is known");
    for (path, object) in trial.objects() {
        let metadata = &object["metadata"];
        let name = format!(
            "{}/{}",
            text(&metadata["namespace"]),
            text(&metadata["name"])
        );
        // A new custom resource that names no namespace is listed without one.
        let is_named = [name.trim_start_matches('/'), text(&metadata["name"])]
            .iter()
            .any(|name| changes.contains_key(&format!("{} {name}", text(&object["kind"]))));
        let has_changed = before.get(&path).map(content) != Some(content(&object));
        assert_eq!(
            is_named, has_changed,
            "the preview is wrong about {path}:\n{changes:#?}"
        );
    }
}

/// An object without the parts that the cluster and its controllers keep.
fn content(object: &Value) -> Value {
    let mut object = object.clone();
    (object["metadata"], object["status"]) = (Value::Null, Value::Null);
    object
}
