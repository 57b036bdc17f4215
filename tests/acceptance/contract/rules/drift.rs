//! An empty plan means that the cluster matches the configuration.

use serde_json::json;

use crate::contract::harness::Setting::First;
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(an_edit_is_named_and_repaired_and_an_addition_stays, a_deleted_object_comes_back if owns_objects);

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
