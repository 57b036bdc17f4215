//! An empty plan means that the cluster matches the configuration.

use serde_json::json;
use testbed::image;

use crate::contract::harness::Setting::{First, Original, Second};
use crate::contract::harness::objects::{deployment, group, widget, widget_definition};
use crate::contract::harness::{Trial, Webhook, for_every_resource};

for_every_resource!(
    an_edit_is_named_and_repaired_and_an_addition_stays,
    a_deleted_object_comes_back if owns_objects,
    an_edit_is_found_whatever_managed_fields_says,
    values_are_compared_as_kubernetes_types_them if any_objects,
    what_a_webhook_rewrites_is_no_drift if owns_objects,
);

fn an_edit_is_named_and_repaired_and_an_addition_stays(trial: &Trial) {
    trial.apply(trial.block(First));
    let made = trial.uids();
    trial
        .site
        .edit(|object| object["metadata"]["labels"]["theirs"] = json!("yes"));
    trial.tf.assert_empty_plan();

    trial.site.edit_by_hand();
    trial.tf.apply().assert_contains(trial.row.field_name);
    trial.site.assert_has(First);
    assert_eq!(
        trial.site.object().unwrap()["metadata"]["labels"]["theirs"],
        "yes"
    );
    assert_eq!(trial.tf.attributes(&trial.address())["drift"], json!([]));
    trial.assert_survived(&made);
}

fn a_deleted_object_comes_back(trial: &Trial) {
    trial.apply(trial.block(First));
    trial.site.delete_by_hand(&[trial.site.path()]);
    let others = trial.uids();

    trial.tf.apply();
    trial.site.assert_has(First);
    trial.assert_survived(&others);
}

fn an_edit_is_found_whatever_managed_fields_says(trial: &Trial) {
    trial.apply(trial.block(First));
    let managers = trial.site.object().unwrap()["metadata"]["managedFields"].take();

    // A restore from a backup also brings other values under the very same managers.
    trial.site.edit_by_hand();
    trial
        .site
        .edit(|object| object["metadata"]["managedFields"] = managers.clone());
    trial.tf.apply();
    trial.site.assert_has(First);
}

fn values_are_compared_as_kubernetes_types_them(trial: &Trial) {
    let (site, group) = (&trial.site, group(&trial.site, "a"));
    site.apply(widget_definition(&group));
    let step = |name| json!({"name": name, "image": image::READY});
    let mut workload = deployment("web", image::READY);
    let pod = &mut workload["spec"]["template"]["spec"];
    pod["initContainers"] = json!([step("first"), step("second")]);
    pod["containers"][0]["resources"] = json!({"limits": {"cpu": "1000m"}});
    let secret = |password| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"password": password}});
    trial.apply(trial.block(First).with_only([
        workload,
        widget(&group, "v1"),
        secret("right-password"),
    ]));

    site.patch(
        &format!("widgets.{group}"),
        "web",
        json!({"spec": {"version": "3.1"}}),
    );
    site.patch("deployment", "web", json!({"spec": {"template": {"spec": {"initContainers": [step("second"), step("first")]}}}}));
    site.apply_as("kubectl", secret("wrong-password"));
    trial.tf.apply().assert_lacks("limits.cpu");
    assert_eq!(
        site.get(&format!("widgets.{group}"), "web")["spec"]["version"],
        "3.10"
    );
    assert_eq!(
        site.get("deployment", "web")["spec"]["template"]["spec"]["initContainers"][0]["name"],
        "first"
    );
    assert_eq!(
        site.get("secret", "key")["data"]["password"],
        "cmlnaHQtcGFzc3dvcmQ="
    );
}

fn what_a_webhook_rewrites_is_no_drift(trial: &Trial) {
    let site = &trial.site;
    trial.apply(trial.block(Second));
    let _webhook = Webhook::rewriting(site, site.spell(First), site.spell(Original));
    trial.apply(trial.block(First));
    site.assert_has(Original);

    // The new label makes the refresh read the object and compare it.
    site.edit(|object| object["metadata"]["labels"]["theirs"] = json!("yes"));
    trial.tf.assert_empty_plan();
    site.edit_by_hand();
    trial.tf.apply();
    site.assert_has(Original);
}
