//! An import reads enough to generate a configuration that changes nothing but the owner.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use testbed::text;

use crate::contract::harness::Setting::First;
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(a_generated_configuration_changes_nothing(import_id));

fn a_generated_configuration_changes_nothing(trial: &Trial, id: &str) {
    trial.apply(trial.block(First));
    // A generated configuration waits, and nothing else answers for this row's object.
    if let Ok(readiness) = &trial.row.readiness
        && trial.row.arguments.contains(&("wait", "false"))
    {
        (readiness.grant)(&trial.site);
    }
    let (address, before) = (trial.address(), contents(trial));
    let manager = trial.tf.attributes(&address)["field_manager"].take();
    let id = trial.site.fill_in(id).replace("$manager", text(&manager));

    let tf = trial.second_state(format!("import {{\nto = {address}\nid = {id:?}\n}}"));
    let generating = tf.run(&["plan", "-generate-config-out=made.tf"]);
    let made = fs::read_to_string(tf.path().join("made.tf")).unwrap();
    if trial.row.release.is_ok() {
        tf.file("made.tf", crate::with_repository(&made, "./charts"));
    } else {
        generating.assert_success();
    }

    let plan = tf.plan();
    let change = &plan.json()["resource_changes"][0]["change"];
    for line in made.lines().filter(|line| !line.starts_with("   ")) {
        let argument = line.split_whitespace().next().unwrap_or_default();
        let (old, new) = (&change["before"][argument], &change["after"][argument]);
        assert!(
            old == new || argument == "repository",
            "{line}: {old} -> {new}"
        );
    }
    plan.apply();
    assert_eq!(contents(trial), before, "{made}");
}

/// Each object's UID and labels, with all that is outside its metadata and its status.
fn contents(trial: &Trial) -> BTreeMap<String, Value> {
    let mut objects = trial.objects();
    for object in objects.values_mut() {
        object["status"] = Value::Null;
        object["metadata"] = json!([object["metadata"]["uid"], object["metadata"]["labels"]]);
    }
    objects
}
