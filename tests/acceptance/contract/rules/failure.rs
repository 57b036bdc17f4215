//! A failure leaves state that is true, and the next apply works.

use testbed::Fault;

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::objects::{annotated, config_map};
use crate::contract::harness::{Site, Trial, for_every_resource};

for_every_resource!(
    a_failed_create_stores_nothing_and_is_resumed,
    a_failed_update_is_planned_again,
    a_killed_update_is_undone_when_the_configuration_is_put_back,
    what_only_a_killed_update_wrote_is_removed if any_objects,
    what_only_a_failed_create_wrote_is_removed if any_objects,
);

fn a_failed_create_stores_nothing_and_is_resumed(trial: &Trial) {
    trial.strike_writes(Fault::Status(400));
    trial.configure(trial.block(First)).apply_error();
    trial.assert_in_state(false);
    let made = trial.uids();

    trial.spy.heal();
    trial.apply(trial.block(Second));
    trial.site.assert_has(Second);
    trial.assert_survived(&made);
}

fn a_failed_update_is_planned_again(trial: &Trial) {
    trial.apply(trial.block(First));
    trial.strike_writes(Fault::Status(400));
    trial.configure(trial.block(Second)).apply_error();
    trial.assert_in_state(true);

    trial.spy.heal();
    trial.tf.apply();
    trial.site.assert_has(Second);
}

fn a_killed_update_is_undone_when_the_configuration_is_put_back(trial: &Trial) {
    trial.apply(trial.block(First));
    trial.apply_and_kill(trial.block(Second), |site| site.setting() == Some(Second));
    trial.site.assert_has(Second);

    trial.apply(trial.block(First));
    trial.site.assert_has(First);
}

fn what_only_a_killed_update_wrote_is_removed(trial: &Trial) {
    let before = || trial.block(First).with_only([config_map("old")]);
    trial.apply(before());
    let update = before().with_only([
        annotated(config_map("old"), "added", "yes"),
        config_map("new"),
    ]);
    let has_field =
        |site: &Site| site.get("configmap", "old")["metadata"]["annotations"]["added"].is_string();
    trial.apply_and_kill(update, move |site| {
        has_field(site) && site.exists("configmap", "new")
    });

    trial.apply(before());
    assert!(!has_field(&trial.site));
    assert!(!trial.site.exists("configmap", "new"));
}

fn what_only_a_failed_create_wrote_is_removed(trial: &Trial) {
    trial.spy.always(
        |request| request.is_write() && request.path.contains("/deployments"),
        Fault::Status(400),
    );
    trial
        .configure(trial.block(First).with_objects([config_map("dropped")]))
        .apply_error();
    assert!(trial.site.exists("configmap", "dropped"));

    trial.spy.heal();
    trial.apply(trial.block(First));
    assert!(!trial.site.exists("configmap", "dropped"));
}
