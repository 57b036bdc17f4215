//! A plan never changes the cluster, and never needs what the same apply creates.

use crate::contract::harness::Setting::{ByHand, First, Second};
use crate::contract::harness::{Site, Trial, for_every_resource};

for_every_resource!(
    a_plan_writes_nothing,
    any_argument_may_be_unknown,
    the_cluster_may_be_unknown,
    an_unknown_argument_plans_no_replacement,
    a_replacement_that_was_unknown_waits_for_the_next_plan if replaced_by_name,
);

fn a_plan_writes_nothing(trial: &Trial) {
    trial
        .without_writes(|| trial.configure(trial.block(First)).plan())
        .apply();

    trial.site.edit_by_hand();
    trial.without_writes(|| {
        assert!(!trial.configure(trial.block(Second)).plan().is_empty());
        trial.tf.run(&["plan", "-destroy"]).assert_success();
    });
    trial.site.assert_has(ByHand);
}

fn any_argument_may_be_unknown(trial: &Trial) {
    trial.apply(
        trial
            .block(First)
            .on_drift("repair")
            .with("timeout", 300)
            .unknown(1),
    );
    trial.site.assert_has(First);

    // This time the unknown value is nested in an argument that is otherwise known.
    let late = format!(
        "resource \"terraform_data\" \"late\" {{ input = \"{}\" }}",
        trial.site.spell(Second)
    );
    trial.apply(format!(
        "{}{late}",
        trial.block(Second).value_from("terraform_data.late.output")
    ));
    trial.site.assert_has(Second);
    trial.tf.assert_empty_plan();
}

fn the_cluster_may_be_unknown(trial: &Trial) {
    trial
        .tf
        .provider("config_raw = terraform_data.cluster.output");
    trial.tf.file(
        "cluster.tf",
        r#"resource "terraform_data" "cluster" { input = file(var.kubeconfig) }"#,
    );
    let plan = trial.configure(trial.block(First)).plan();
    assert!(trial.spy.requests().is_empty());
    plan.apply();
    trial.site.assert_has(First);
}

fn an_unknown_argument_plans_no_replacement(trial: &Trial) {
    trial.apply(trial.block(First).unknown(1));
    let made = trial.uids();

    trial
        .apply(trial.block(First).unknown(2))
        .assert_contains("0 to add, 2 to change, 0 to destroy");
    trial.assert_survived(&made);
    trial.site.assert_has(First);
}

fn a_replacement_that_was_unknown_waits_for_the_next_plan(trial: &Trial) {
    trial.apply(trial.block(First).unknown(1));

    let elsewhere = Site::new(trial.row);
    trial.configure(elsewhere.block(First).unknown(2));
    let failure = trial.without_writes(|| trial.tf.apply_error());
    // A provider cannot tell the apply's plan from a first one, so the CLI's own error stops the apply.
    failure
        .assert_contains("would replace the resource")
        .assert_contains("next plan");
    trial.tf.plan().assert_contains("must be replaced");
}
