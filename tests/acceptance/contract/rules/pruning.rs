//! An object that holds data and leaves a set is kept, and another resource may take it up.

use serde_json::{Value, json};

use crate::contract::harness::Setting::First;
use crate::contract::harness::objects::{
    annotated, claim, config_map, group, in_namespace, namespace, widget, widget_definition,
};
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(
    what_holds_data_is_kept_unless_it_is_listed if any_objects,
    a_namespace_or_definition_in_use_is_never_pruned if any_objects,
    a_claim_moves_between_resources_in_either_order if any_objects,
);

fn what_holds_data_is_kept_unless_it_is_listed(trial: &Trial) {
    let (site, group) = (&trial.site, group(&trial.site, "a"));
    let (inner, definition) = (site.fill_in("$name-inner"), format!("widgets.{group}"));
    let keepsake = annotated(config_map("keepsake"), "helm.sh/resource-policy", "keep");
    trial.apply(trial.block(First).with_only([
        claim("data"),
        claim("scratch"),
        config_map("plain"),
        keepsake,
        namespace(&inner),
        widget_definition(&group),
    ]));
    let kept = || {
        [
            ("pvc", "data"),
            ("configmap", "keepsake"),
            ("namespace", &inner),
            ("crd", &definition),
        ]
        .map(|(kind, name)| site.uid(kind, name).expect(name))
    };
    let before = kept();

    let plan = trial
        .configure(
            trial
                .block(First)
                .with_only([])
                .with("allow_delete", json!(["PersistentVolumeClaim/scratch"])),
        )
        .plan();
    plan.assert_contains(site.fill_in("PersistentVolumeClaim $name/data"))
        .assert_contains("kept");
    plan.apply();
    assert!(!site.exists("pvc", "scratch") && !site.exists("configmap", "plain"));
    let marks = &site.get("pvc", "data")["metadata"]["annotations"];
    assert!(
        marks["windlass.dev/owner"].is_null() && marks["meta.helm.sh/release-name"].is_null(),
        "{marks}"
    );

    trial.tf.destroy();
    assert_eq!(kept(), before);
}

fn a_namespace_or_definition_in_use_is_never_pruned(trial: &Trial) {
    let (inner, group) = (trial.site.fill_in("$name-inner"), group(&trial.site, "a"));
    let contents = || {
        trial
            .block(First)
            .with_only([in_namespace(config_map("plain"), &inner)])
    };
    let containers = || [namespace(&inner), widget_definition(&group)];
    // Helm cannot install a definition and its object from one set of templates.
    trial.apply(contents().with_objects(containers()));
    trial.apply(
        contents()
            .with_objects(containers())
            .with_objects([widget(&group, "v1")]),
    );
    let made = trial.uids();

    let listed = json!([
        format!("Namespace/{inner}"),
        format!("CustomResourceDefinition/widgets.{group}")
    ]);
    trial.apply(
        contents()
            .with_objects([widget(&group, "v1")])
            .with("allow_delete", listed),
    );
    trial.assert_survived(&made);
}

fn a_claim_moves_between_resources_in_either_order(trial: &Trial) {
    let manifest = |objects: &[Value]| {
        let yaml = json!(json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
        format!(
            "resource \"windlass_manifest\" \"other\" {{\nnamespace = var.namespace\nyaml = {yaml}\n}}"
        )
    };
    let with_claim = || trial.block(First).with_only([claim("data")]);
    trial.apply(with_claim());
    let before = trial.site.uid("pvc", "data");

    trial.apply(trial.block(First).with_only([]));
    let other = trial.second_state(manifest(&[config_map("neighbour"), claim("data")]));
    other.apply();

    // On the way back, the new owner comes first.
    trial
        .configure(with_claim())
        .apply_error()
        .assert_contains("second apply");
    other.write(manifest(&[config_map("neighbour")]));
    other.apply();
    trial.tf.apply();
    other.destroy();
    assert_eq!(trial.site.uid("pvc", "data"), before);
    trial.tf.assert_empty_plan();
}
