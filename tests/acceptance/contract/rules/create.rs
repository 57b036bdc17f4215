//! A create resumes what an unfinished create left, and refuses what one finished.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use testbed::{Fault, Moment, Output, Request, Spy, wait_until};

use crate::contract::harness::Setting::{self, First, Second};
use crate::contract::harness::{Block, Trial, for_every_resource};
use crate::contract::rows::Readiness;

for_every_resource!(
    a_second_state_is_refused_and_its_advice_works,
    create_before_destroy_loses_nothing,
    a_rename_without_moved_ends_with_the_objects_in_place,
    a_create_that_is_overtaken_fails,
    a_create_that_is_still_waiting_has_one_winner(readiness),
    a_killed_create_is_resumed,
);

fn a_second_state_is_refused_and_its_advice_works(trial: &Trial) {
    trial.apply(trial.block(First));
    let made = trial.uids();
    let second = trial.second_state(trial.block(rival(trial)));
    let refusal = trial.without_writes(|| second.apply_error());
    refusal
        .assert_contains("create_before_destroy")
        .assert_contains("state");
    assert!(second.addresses().is_empty());

    second.write(follow_advice(trial, trial.block(rival(trial)), &refusal));
    second.apply();
    second.assert_empty_plan();
    trial.site.assert_has(rival(trial));
    trial.assert_survived(&made);
}

fn create_before_destroy_loses_nothing(trial: &Trial) {
    trial.apply(trial.block(First).lifecycle("create_before_destroy = true"));
    let made = trial.uids();

    let replace = format!("-replace={}", trial.address());
    let refusal = trial.without_writes(|| trial.tf.run(&["apply", "-auto-approve", &replace]));
    refusal
        .assert_failure()
        .assert_contains("create_before_destroy");
    trial.assert_survived(&made);
    trial.assert_in_state(true);
    trial.tf.assert_empty_plan();
}

/// The CLI runs the destroy and the create at once, so the first apply may end either way.
fn a_rename_without_moved_ends_with_the_objects_in_place(trial: &Trial) {
    trial.apply(trial.block(First));
    let renamed = trial.block(First).labelled("renamed");
    if !trial.configure(&renamed).start_apply().wait().success() {
        trial.tf.apply();
    }
    trial.site.assert_has(First);
    assert_eq!(trial.tf.addresses(), [renamed.address()]);
    trial.tf.assert_empty_plan();
}

/// The first create has found nothing in its way, and its writes arrive after all of the second's.
fn a_create_that_is_overtaken_fails(trial: &Trial) {
    let (is_held, overtaken) = (Arc::new(AtomicBool::new(false)), Arc::new(OnceLock::new()));
    let hold = {
        let (is_held, overtaken) = (is_held.clone(), overtaken.clone());
        move || {
            is_held.store(true, Ordering::SeqCst);
            overtaken.wait();
        }
    };
    trial
        .spy
        .always(Request::is_write, Fault::call(Moment::Before, hold));
    let slow = trial.configure(trial.block(First)).start_apply();
    wait_until("the first write", || is_held.load(Ordering::SeqCst));

    let second = trial.second_state(trial.block(rival(trial)));
    second.connect(&trial.site);
    let quick = second.start_apply().wait();
    overtaken.get_or_init(|| ());
    quick.assert_success();
    slow.wait().assert_failure();
    trial.site.assert_has(rival(trial));
    second.assert_empty_plan();
}

fn a_create_that_is_still_waiting_has_one_winner(trial: &Trial, readiness: Readiness) {
    (readiness.delay)(&trial.site);
    let mut first = trial
        .configure(trial.block(First).with("wait", true))
        .start_apply();
    trial.wait_for_watch(&mut first);

    let (second_state, spy) = (
        trial.second_state(trial.block(rival(trial)).with("wait", true)),
        Spy::on(&trial.site),
    );
    second_state.connect(&spy.access());
    let mut second = second_state.start_apply();
    wait_until("the second create to wait or end", || {
        spy.requests().iter().any(Request::is_watch) || !second.is_running()
    });
    (readiness.grant)(&trial.site);

    let (first, second) = (first.wait(), second.wait());
    assert_ne!(first.success(), second.success(), "{first}\n{second}");
    trial
        .site
        .assert_has(if first.success() { First } else { rival(trial) });
}

fn a_killed_create_is_resumed(trial: &Trial) {
    trial.apply_and_kill(trial.block(First), |site| site.setting() == Some(First));
    trial.assert_in_state(false);
    let made = trial.uids();

    let next = trial.tf.start_apply().wait();
    if !next.success() {
        // Where one write is the whole create, the killed run had finished.
        assert_eq!(made.len(), 1, "it was not resumed: {next}");
        trial.apply(follow_advice(trial, trial.block(First), &next));
    }
    trial.assert_survived(&made);
    trial.site.assert_has(First);
    trial.tf.assert_empty_plan();
}

/// The setting of a second resource for the same thing. A patch with another value is another patch.
fn rival(trial: &Trial) -> Setting {
    if trial.row.restores.is_ok() {
        First
    } else {
        Second
    }
}

/// The configuration that a refusal asks for: its `import` block, or else the takeover that it names.
#[track_caller]
fn follow_advice(trial: &Trial, block: Block, refusal: &Output) -> String {
    if trial.row.import_id.is_err() {
        let argument = trial.row.takeover.unwrap();
        refusal.assert_contains(argument);
        return block.with(argument, true).to_string();
    }
    refusal.assert_contains(format!("import {{ to = {}.", trial.row.resource_type));
    let (_, advice) = refusal.stderr.split_once("import {").unwrap();
    block.importing(advice.split('"').nth(1).unwrap())
}
