//! A destroy goes in reverse order, and returns when the objects are gone.

use serde_json::{Value, json};
use testbed::wait_until;

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::objects::{claim, group, widget, widget_definition};
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(
    a_destroy_leaves_the_cluster_as_it_was,
    a_destroy_waits_for_a_finalizer if owns_objects,
    the_plan_names_the_data_that_a_destroy_deletes(data),
    a_controller_outlives_the_objects_that_need_it if any_objects,
);

fn a_destroy_leaves_the_cluster_as_it_was(trial: &Trial) {
    let shared = || trial.site.object().map(without_versions);
    let before = shared();
    trial.apply(trial.block(First));
    trial.apply(trial.block(Second));

    trial.tf.destroy();
    trial.assert_in_state(false);
    assert_eq!(shared(), before);
    let left: Vec<_> = trial
        .written()
        .into_keys()
        .filter(|path| *path != trial.site.path())
        .collect();
    assert!(left.is_empty(), "{left:#?}");

    let deletions: Vec<_> = trial
        .spy
        .writes()
        .into_iter()
        .filter(|write| write.method == "DELETE")
        .collect();
    for deletion in &deletions {
        assert!(
            deletion.json()["preconditions"]["uid"].is_string(),
            "{deletion} is not guarded"
        );
    }
    let last_workload = deletions
        .iter()
        .rposition(|write| write.path.starts_with("/apis/apps/"));
    let first_namespace = deletions
        .iter()
        .position(|write| write.path.rsplit('/').nth(1) == Some("namespaces"));
    assert!(
        last_workload
            .zip(first_namespace)
            .is_none_or(|(workload, namespace)| workload < namespace),
        "{deletions:#?}"
    );
}

fn a_destroy_waits_for_a_finalizer(trial: &Trial) {
    trial.apply(trial.block(First));
    trial
        .site
        .edit(|object| object["metadata"]["finalizers"] = json!(["example.com/slow"]));

    let mut running = trial.tf.start_destroy();
    let is_terminating =
        || trial.site.object().unwrap()["metadata"]["deletionTimestamp"].is_string();
    wait_until("the deletion", || is_terminating() || !running.is_running());
    assert!(running.is_running(), "it did not wait: {}", running.wait());
    trial.assert_in_state(true);

    trial
        .site
        .edit(|object| object["metadata"]["finalizers"] = json!([]));
    running.wait().assert_success();
    assert_eq!(trial.site.object(), None);
}

fn the_plan_names_the_data_that_a_destroy_deletes(trial: &Trial, data: &str) {
    trial.apply(trial.block(First).with_only([claim("data")]));
    let plan = trial.tf.run(&["plan", "-destroy"]).assert_success().text();
    let (_, warnings) = plan.split_once("Warning:").expect(&plan);
    assert!(warnings.contains(&trial.site.fill_in(data)), "{warnings}");
}

fn a_controller_outlives_the_objects_that_need_it(trial: &Trial) {
    let (site, group) = (&trial.site, group(&trial.site, "a"));
    let widgets = format!("widgets.{group}");
    trial.apply(trial.block(First).with_objects([widget_definition(&group)]));
    let mut theirs = widget(&group, "v1");
    theirs["metadata"]["finalizers"] = json!(["example.com/controller"]);
    site.apply(theirs);

    let running = trial.tf.start_destroy();
    site.wait_for(&widgets, "web", |widget| {
        widget["metadata"]["deletionTimestamp"].is_string()
    });
    assert!(
        site.uid("deployment", "web").is_some(),
        "the controller went first"
    );
    site.patch(&widgets, "web", json!({"metadata": {"finalizers": null}}));
    running.wait().assert_success();
    assert!(!site.exists("deployment", "web") && !site.exists("crd", &widgets));
}

/// An object without the metadata that any write changes.
fn without_versions(mut object: Value) -> Value {
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|field, _| {
        !["generation", "managedFields", "resourceVersion"].contains(&field.as_str())
    });
    object
}
