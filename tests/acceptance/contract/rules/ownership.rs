//! Each instance has a token, and never writes over or deletes what carries another's.

use testbed::{Workspace, text};

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(
    an_import_takes_it_from_its_old_owner(import_id),
    a_takeover_takes_it_from_its_old_owner(takeover)
);

fn an_import_takes_it_from_its_old_owner(trial: &Trial, id: &str) {
    // An imported patch can restore only the values that its annotation was allowed to keep.
    trial.apply(trial.block(First).with("preview", "\"full\""));
    let manager = trial.tf.attributes(&trial.address())["field_manager"].take();
    let id = trial.site.fill_in(id).replace("$manager", text(&manager));
    let made = trial.uids();

    let new_owner = trial.second_state(trial.block(First).with("preview", "\"full\""));
    new_owner.import(&trial.address(), id);
    new_owner.apply();
    trial.tf.destroy();
    trial.assert_survived(&made);
    trial.site.assert_has(First);
    assert_owns(trial, &new_owner);
}

fn a_takeover_takes_it_from_its_old_owner(trial: &Trial, argument: &'static str) {
    trial.apply(trial.block(First));
    let made = trial.uids();
    let new_owner = trial.second_state(trial.block(Second).with(argument, true));
    new_owner.apply();

    // The old owner may fail or may let go, but it must not write.
    trial.without_writes(|| {
        trial.tf.start_apply().wait();
        trial.tf.destroy();
    });
    trial.assert_survived(&made);
    trial.site.assert_has(Second);
    new_owner.assert_empty_plan();
}

/// An owner has nothing to repair, and its destroy takes effect.
#[track_caller]
fn assert_owns(trial: &Trial, owner: &Workspace) {
    owner.assert_empty_plan();
    owner.destroy();
    assert_ne!(trial.site.setting(), Some(First));
}
