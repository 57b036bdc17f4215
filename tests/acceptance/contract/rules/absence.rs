//! Only the API server's own "not found" removes a resource from state, and only in its own cluster.

use serde_json::json;
use testbed::{Cluster, Fault};

use crate::contract::harness::Setting::First;
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(
    only_not_found_removes_it_from_state,
    another_cluster_is_an_error_unless_it_is_allowed
);

fn only_not_found_removes_it_from_state(trial: &Trial) {
    trial.apply(trial.block(First));
    for (fault, code) in [(Fault::ProxyPage(404), "404"), (Fault::Status(401), "401")] {
        trial.spy.always(|_| true, fault);
        trial.tf.destroy_error().assert_contains(code);
        trial.assert_in_state(true);
        trial.spy.heal();
    }

    trial
        .site
        .delete_by_hand(&trial.written().into_keys().collect::<Vec<_>>());
    trial.tf.plan().assert_contains(trial.row.plan_when_gone);
}

fn another_cluster_is_an_error_unless_it_is_allowed(trial: &Trial) {
    trial.apply(trial.block(First));
    let elsewhere = Cluster::second().within(trial.site.name());
    trial.tf.connect(&elsewhere);
    trial
        .tf
        .plan_error()
        .assert_contains("allow_cluster_change");
    let destroy = trial
        .tf
        .run(&["destroy", "-auto-approve", "-refresh=false"]);
    destroy
        .assert_failure()
        .assert_contains("allow_cluster_change");
    trial.assert_in_state(true);

    trial.tf.provider(format!(
        "config_path = {}\nallow_cluster_change = true",
        json!(elsewhere.kubeconfig())
    ));
    assert!(!trial.tf.plan().is_empty());
}
