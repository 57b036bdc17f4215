//! A field that is left to someone else is ours again as soon as the reason ends.

use serde_json::json;

use crate::contract::harness::Setting::{ByHand, First, Original, Second};
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(
    an_ignored_field_is_left_until_it_is_no_longer_ignored if owns_objects,
    replicas_are_left_until_the_autoscaler_goes if pods,
    a_patched_field_is_left_until_the_patch_goes if owns_objects,
    a_patch_restores_the_owners_latest_value if restores,
);

fn an_ignored_field_is_left_until_it_is_no_longer_ignored(trial: &Trial) {
    let ignoring = |setting| {
        trial
            .block(setting)
            .with("ignore_fields", json!([{"path": trial.row.field_name}]))
    };
    trial.apply(ignoring(First));
    trial.site.edit_by_hand();
    trial.tf.assert_empty_plan();
    trial.apply(ignoring(Second));
    trial.site.assert_has(ByHand);

    trial.apply(trial.block(Second));
    trial.site.assert_has(Second);
}

fn replicas_are_left_until_the_autoscaler_goes(trial: &Trial) {
    let site = &trial.site;
    trial.apply(trial.block(First));
    let name = site.names("deployment").remove(0);
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name});
    site.apply(json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web"},
        "spec": {"scaleTargetRef": target, "maxReplicas": 5},
    }));
    // The autoscaler's controller looks only every 15 seconds, so the test scales in its name.
    let scale = format!(
        "/apis/apps/v1/namespaces/{}/deployments/{name}/scale?fieldManager=kube-controller-manager",
        site.name()
    );
    site.request("PATCH", &scale, Some(json!({"spec": {"replicas": 2}})));
    let replicas = || site.get("deployment", &name)["spec"]["replicas"].take();
    trial.apply(trial.block(Second));
    assert_eq!(replicas(), 2);

    site.delete("horizontalpodautoscaler", "web");
    trial.tf.apply();
    assert_eq!(replicas(), 1);
}

fn a_patched_field_is_left_until_the_patch_goes(trial: &Trial) {
    let site = &trial.site;
    trial.apply(trial.block(First));
    let live = site.object().unwrap();
    let section = trial.row.field.pointer.split('/').nth(1).unwrap();
    let metadata = json!({"name": live["metadata"]["name"], "namespace": site.name()});
    let fields = json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata, section: live[section]});
    let yaml = json!(
        fields
            .to_string()
            .replace(&site.spell(First), &site.spell(ByHand))
    );
    let patch = trial.second_state(format!(
        "resource \"windlass_patch\" \"it\" {{\nyaml = {yaml}\nforce = true\n}}"
    ));
    patch.apply();
    trial.apply(trial.block(Second));
    site.assert_has(ByHand);

    patch.destroy();
    trial.tf.apply();
    site.assert_has(Second);
}

fn a_patch_restores_the_owners_latest_value(trial: &Trial) {
    let site = &trial.site;
    let mut owners = site.object().unwrap();
    owners["metadata"] = json!({"name": owners["metadata"]["name"]});
    trial.apply(trial.block(First));

    let latest = owners
        .to_string()
        .replace(&site.spell(Original), &site.spell(Second));
    site.apply_as("installer", serde_json::from_str(&latest).unwrap());
    trial.tf.apply();
    site.assert_has(First);
    trial.tf.destroy();
    site.assert_has(Second);
}
