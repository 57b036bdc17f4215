//! Under `warn` and `ignore`, only a change of arguments that affects the objects writes anything.
//! `repair` is the default, which the rules on drift cover.

use serde_json::json;

use crate::contract::harness::Setting::{ByHand, First, Second};
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(
    warn_reports_an_edit_and_leaves_it,
    ignore_neither_reports_nor_repairs_an_edit,
    warn_leaves_a_helm_upgrade_by_someone_else(release),
);

fn warn_reports_an_edit_and_leaves_it(trial: &Trial) {
    trial.apply(trial.block(First).on_drift("warn"));
    trial.site.edit_by_hand();
    trial
        .tf
        .assert_empty_plan()
        .assert_contains("has drifted")
        .assert_contains(trial.row.field_name);
    only_a_real_change_writes(trial, "warn");
}

fn ignore_neither_reports_nor_repairs_an_edit(trial: &Trial) {
    trial.apply(trial.block(First).on_drift("ignore"));
    trial.site.edit_by_hand();
    trial
        .tf
        .assert_empty_plan()
        .assert_lacks("has drifted")
        .assert_lacks(trial.row.field_name);
    only_a_real_change_writes(trial, "ignore");
}

fn warn_leaves_a_helm_upgrade_by_someone_else(trial: &Trial, release: &str) {
    trial.apply(trial.block(First).on_drift("warn"));
    let chart = trial.tf.path().join("charts/web");
    let message = format!("--set-string=message={}", trial.site.spell(ByHand));
    trial.site.helm(&[
        "upgrade",
        release,
        chart.to_str().unwrap(),
        "--reuse-values",
        &message,
    ]);
    trial.tf.assert_empty_plan();
    only_a_real_change_writes(trial, "warn");
}

fn only_a_real_change_writes(trial: &Trial, policy: &str) {
    let block = |setting| trial.block(setting).on_drift(policy).with_another_timeout();
    trial.without_writes(|| trial.apply(block(First)));
    trial.site.assert_has(ByHand);

    trial.apply(block(Second));
    trial.site.assert_has(Second);
    assert_eq!(trial.tf.attributes(&trial.address())["drift"], json!([]));
}
