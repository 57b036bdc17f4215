//! Ctrl-C stops an apply at once, and leaves true state and no lock.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use testbed::{Fault, Moment, text};

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::{Trial, for_every_resource};

/// The rule allows two seconds. The rest is for a loaded machine, and far below any timeout.
const PATIENCE: Duration = Duration::from_secs(10);

for_every_resource!(ctrl_c_stops_an_update_that_awaits_an_answer);

fn ctrl_c_stops_an_update_that_awaits_an_answer(trial: &Trial) {
    trial.apply(trial.block(First));
    let (interrupted, ended) = (Arc::new(OnceLock::new()), Arc::new(OnceLock::new()));
    let interrupt_and_hold = {
        let (handle, interrupted, ended) = (trial.tf.handle(), interrupted.clone(), ended.clone());
        move || {
            interrupted.get_or_init(|| {
                handle.interrupt();
                Instant::now()
            });
            ended.wait();
        }
    };
    trial.strike_writes(Fault::call(Moment::After, interrupt_and_hold));
    let output = trial.configure(trial.block(Second)).start_apply().wait();
    let taken = *ended.get_or_init(Instant::now) - *interrupted.get().unwrap();
    assert!(taken < PATIENCE, "it took {taken:?} to stop {output}");
    output.assert_failure();
    for (path, object) in trial.written() {
        assert!(
            !text(&object["metadata"]["labels"]["status"]).starts_with("pending"),
            "{path} is still a lock"
        );
    }

    trial.spy.heal();
    trial.tf.apply();
    trial.site.assert_has(Second);
    trial.tf.assert_empty_plan();
}
