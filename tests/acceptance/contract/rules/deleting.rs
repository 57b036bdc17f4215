//! Every deletion checks the owner, and is guarded against a change since that check.

use serde_json::json;
use testbed::{Fault, Moment, image};

use crate::contract::harness::Setting::First;
use crate::contract::harness::objects::deployment;
use crate::contract::harness::{Trial, for_every_resource};

for_every_resource!(an_object_taken_at_the_last_moment_is_not_deleted if owns_objects, waiting_deletes_no_pod_that_only_shares_labels if any_objects);

fn an_object_taken_at_the_last_moment_is_not_deleted(trial: &Trial) {
    trial.apply(trial.block(First));
    // Nothing outlives its namespace, and a namespace's path sorts before those of its objects.
    let (path, uid) = trial.uids().pop_first().unwrap();
    let taken = [(path.clone(), uid)].into();

    let (site, target) = (trial.site.clone(), path.clone());
    let take = move || {
        let marks =
            json!({"windlass.dev/owner": "another", "meta.helm.sh/release-name": "another"});
        site.request(
            "PATCH",
            &target,
            Some(json!({"metadata": {"annotations": marks}})),
        );
    };
    trial.spy.once(
        move |request| request.is_write() && request.method == "DELETE" && request.path == path,
        Fault::call(Moment::Before, take),
    );
    trial.tf.destroy();
    trial.assert_survived(&taken);
}

fn waiting_deletes_no_pod_that_only_shares_labels(trial: &Trial) {
    let (site, workload) = (&trial.site, deployment("web", image::UNPULLABLE));
    let mut pod = workload["spec"]["template"].clone();
    (pod["apiVersion"], pod["kind"], pod["metadata"]["name"]) =
        (json!("v1"), json!("Pod"), json!("bare"));
    site.wait_for("serviceaccount", "default", |_| true);
    let uid = site.apply(pod)["metadata"]["uid"].take();
    site.wait_for("pod", "bare", |pod| {
        pod["status"].to_string().contains("ImagePullBackOff")
    });

    trial
        .configure(trial.block(First).with_only([workload]).with("timeout", 3))
        .apply_error();
    assert_eq!(site.uid("pod", "bare"), Some(uid));
}
