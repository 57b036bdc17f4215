//! A failure leaves state that is true, and the next apply works.

use testbed::Fault;

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(
    a_failed_create_stores_nothing_and_is_resumed,
    a_failed_update_is_planned_again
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
