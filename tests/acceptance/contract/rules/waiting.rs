//! An apply watches until its objects are ready, and says what is wrong if they are not.

use std::sync::{Arc, OnceLock};

use testbed::{Fault, Moment, Request, eventually, image};

use crate::contract::harness::Setting::First;
use crate::contract::harness::{Block, Trial, for_every_resource};
use crate::contract::rows::Readiness;

for_every_resource!(
    an_apply_watches_until_it_is_ready(readiness),
    an_error_names_the_container_at_fault(pods),
    a_silent_watch_does_not_fail_what_is_ready(readiness),
);

fn an_apply_watches_until_it_is_ready(trial: &Trial, readiness: Readiness) {
    (readiness.delay)(&trial.site);
    let mut running = trial
        .configure(trial.block(First).with("wait", true))
        .start_apply();
    trial.wait_for_watch(&mut running);

    (readiness.grant)(&trial.site);
    running.wait().assert_success();
    for deployment in trial.site.list("deployment") {
        assert_eq!(deployment["status"]["availableReplicas"], 1);
    }
}

fn an_error_names_the_container_at_fault(trial: &Trial, crash: fn(Block) -> Block) {
    // A crash loop fails only at the timeout, which must not meet the restarts after 1, 3, 7 and 15 seconds.
    // A loaded machine may need a longer one to start the pod.
    let fail_after = |seconds: u32| {
        trial
            .configure(crash(trial.block(First)).with("timeout", seconds))
            .apply_error()
    };
    let failure = Some(fail_after(5))
        .filter(|failure| failure.contains("CrashLoopBackOff"))
        .unwrap_or_else(|| fail_after(20));

    let has_crashed = |pod: &serde_json::Value| {
        pod["status"]["containerStatuses"][0]["state"]["waiting"].is_object()
    };
    let pod = eventually("a pod in back-off", || {
        trial.site.list("pod").into_iter().find(has_crashed)
    });
    failure
        .assert_contains(testbed::text(&pod["metadata"]["name"]))
        .assert_contains(format!(
            "container {}",
            testbed::text(&pod["spec"]["containers"][0]["name"])
        ))
        .assert_contains("CrashLoopBackOff")
        .assert_contains("Event BackOff")
        .assert_contains(image::CRASH_LOG);
    trial.assert_in_state(false);
}

fn a_silent_watch_does_not_fail_what_is_ready(trial: &Trial, readiness: Readiness) {
    let ended = Arc::new(OnceLock::new());
    let hold = ended.clone();
    trial.spy.always(
        Request::is_watch,
        Fault::call(Moment::Before, move || *hold.wait()),
    );
    (readiness.delay)(&trial.site);
    let mut running = trial
        .configure(trial.block(First).with("wait", true).with("timeout", 10))
        .start_apply();
    trial.wait_for_watch(&mut running);

    (readiness.grant)(&trial.site);
    let output = running.wait();
    ended.get_or_init(|| ());
    output.assert_success();
}
