//! An apply acts on the planned state, so `ignore_changes` works.

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(an_ignored_argument_is_not_applied);

fn an_ignored_argument_is_not_applied(trial: &Trial) {
    let ignoring = |setting| {
        trial
            .block(setting)
            .lifecycle(format!("ignore_changes = [{}]", trial.row.varied_argument))
    };
    trial.apply(ignoring(First));

    // The repair makes the apply write the very field that the ignored argument sets.
    trial.site.edit_by_hand();
    trial.apply(ignoring(Second).with_another_timeout());
    trial.site.assert_has(First);
    trial.tf.assert_empty_plan();
}
