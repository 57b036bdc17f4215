use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use helm_release::{Call, Error};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use testbed::{Chart, Fault, Moment, Namespace, Process, Program, Spy, image};

use crate::caller::{Caller, assert_contains, config_map};

const SECOND_RECORD: &str = "sh.helm.release.v1.web.v2";

fn never_ready() -> String {
    format!("image: {}", image::NEVER_READY)
}

fn await_rollout(ns: &Namespace) {
    ns.wait_for("deployment", "web", |deployment| {
        deployment["spec"]["template"]["spec"]["containers"][0]["image"] == image::NEVER_READY
    });
}

#[test]
fn what_a_killed_helm_wrote_is_drift_once_its_lock_is_deleted() {
    let ns = Namespace::new("erased");
    let mut web = Caller::new(&ns, Chart::web());
    web.converge();
    let folder = testbed::scratch();
    let chart = web.chart.write(folder.path());
    for helm in [Program::Helm, Program::Helm3] {
        // The server records times to the second.
        thread::sleep(Duration::from_millis(1100));
        let mut upgrade = ns.command(helm);
        upgrade.args(["upgrade", "web"]).arg(&chart);
        upgrade.args(["--wait", "--set", &format!("image={}", image::NEVER_READY)]);
        let running = Process::spawn(upgrade);
        await_rollout(&ns);
        drop(running);
        web.observe();

        ns.delete("secret", SECOND_RECORD);
        let label = json!({"metadata": {"labels": {"seen-by": format!("{helm:?}")}}});
        ns.patch("secret", "sh.helm.release.v1.web.v1", label);
        for _ in 0..2 {
            assert_contains(&web.observe().drift.concat(), &["Deployment", "image"]);
        }
        web.repair();
        assert!(web.is_settled());
    }
}

#[test]
fn another_tools_pending_revision_is_reported_and_a_dead_one_is_closed() {
    let ns = Namespace::new("pending");
    let mut web = Caller::new(&ns, Chart::web());
    web.converge();
    web.helm_upgrade(&[]);
    ns.patch(
        "secret",
        SECOND_RECORD,
        json!({"metadata": {"labels": {"status": "pending-upgrade"}}}),
    );
    assert_contains(
        &web.fail(),
        &[
            "is locked",
            "pending-upgrade",
            " ago",
            "helm rollback web 1",
        ],
    );
    assert!(matches!(web.uninstall(), Err(Error::ForeignLock { .. })));

    let long_ago = Timestamp::now() - SignedDuration::from_mins(5);
    ns.patch(
        "secret",
        SECOND_RECORD,
        json!({"metadata": {"annotations": {"windlass.dev/heartbeat": long_ago}}}),
    );
    assert_contains(
        &web.converge().warnings.concat(),
        &["Revision 2", "marked failed"],
    );
    assert_eq!(web.history(), ["1 superseded", "2 failed", "3 deployed"]);
}

#[test]
fn a_cancelled_upgrade_leaves_no_lock() {
    let ns = Namespace::new("cancel");
    let mut web = Caller::new(&ns, Chart::web());
    web.options.atomic = true;
    web.converge();
    let cancel = web.call.cancel.clone();
    thread::scope(|scope| {
        let upgrade = scope.spawn(|| web.set(&never_ready()).fail());
        await_rollout(&ns);
        cancel.cancel();
        assert_contains(&upgrade.join().unwrap(), &["was interrupted"]);
    });
    assert_eq!(web.history(), ["1 deployed", "2 failed"]);
    web.call = Call::default();
    assert!(web.set("").converge().warnings.is_empty());
}

#[test]
fn a_cancellation_while_the_lock_is_being_taken_leaves_none() {
    let ns = Namespace::new("cancel-early");
    let spy = Spy::on(&ns);
    let mut web = Caller::new(&spy.access(), Chart::web());
    let cancel = web.call.cancel.clone();
    spy.at_write(1, Fault::call(Moment::After, move || cancel.cancel()));
    web.fail();
    assert_eq!(web.history(), ["1 failed"]);
}

#[test]
fn the_loser_of_a_race_for_the_lock_classifies_again() {
    let ns = Namespace::new("race");
    let spy = Spy::on(&ns);
    let mut slow = Caller::new(&spy.access(), Chart::web());
    slow.converge();
    let quick = Caller {
        access: (*ns).clone(),
        chart: Chart::web().template("extra.yaml", config_map("extra", "")),
        ..slow.clone()
    };
    spy.at_write(
        1,
        Fault::call(Moment::Before, move || drop(quick.clone().converge())),
    );
    // Its plan did not know the object that the winner has added.
    let refusal = slow.set("message: slow").fail();
    assert!(refusal.contains("Revision 2 was made after the plan"));
    assert!(ns.exists("configmap", "extra"));
    slow.observe();
    slow.converge();
    assert_eq!(
        slow.history(),
        ["1 superseded", "2 superseded", "3 deployed"]
    );
    assert!(!ns.exists("configmap", "extra") && slow.is_settled());
}

#[test]
fn a_repair_that_was_overtaken_follows_the_new_revision() {
    let ns = Namespace::new("overtaken");
    let spy = Spy::on(&ns);
    let mut repairer = Caller::new(
        &spy.access(),
        Chart::web().template("extra.yaml", config_map("extra", "")),
    );
    repairer.converge();
    ns.delete("configmap", "extra");
    let upgrader = Caller {
        access: (*ns).clone(),
        chart: Chart::web(),
        ..repairer.clone()
    };
    spy.at_write(
        1,
        Fault::call(Moment::Before, move || drop(upgrader.clone().converge())),
    );
    assert_eq!(repairer.repair().revision, 2);
    assert!(!ns.exists("configmap", "extra"));
}

#[test]
fn an_operation_whose_heartbeat_fails_stops_before_others_may_act() {
    let ns = Namespace::new("heartbeat");
    let spy = Spy::on(&ns);
    let mut web = Caller::new(&spy.access(), Chart::web());
    web.converge();
    spy.always(
        |request| request.method == "PATCH" && request.path.ends_with(SECOND_RECORD),
        Fault::Status(503),
    );
    let started = Instant::now();
    assert_contains(&web.set(&never_ready()).fail(), &["lost its lock"]);
    assert!(started.elapsed() >= Duration::from_secs(20));
    assert_eq!(web.history(), ["1 deployed", "2 pending-upgrade"]);
}

#[test]
fn an_operation_whose_record_was_closed_does_not_reopen_it() {
    let ns = Namespace::new("closed");
    let mut web = Caller::new(&ns, Chart::web());
    web.converge();
    thread::scope(|scope| {
        let upgrade = scope.spawn(|| web.set(&never_ready()).fail());
        await_rollout(&ns);
        ns.patch(
            "secret",
            SECOND_RECORD,
            json!({"metadata": {"annotations": null, "labels": {"status": "failed"}}}),
        );
        assert_contains(&upgrade.join().unwrap(), &["lost its lock"]);
    });
    assert_eq!(web.history(), ["1 deployed", "2 failed"]);
}

#[test]
fn the_heartbeat_does_not_queue_behind_slow_writes() {
    let ns = Namespace::new("busy");
    let spy = Spy::on(&ns);
    let many = format!(
        "{{{{ range until 80 }}}}\n---\n{}{{{{ end }}}}",
        config_map("c{{ . }}", "")
    );
    let mut app = Caller::new(&spy.access(), Chart::new("app").template("many.yaml", many));
    let beaten = Arc::new(AtomicBool::new(false));
    let beat = Arc::clone(&beaten);
    spy.once(
        |request| request.method == "PATCH" && request.path.contains("/secrets/"),
        Fault::call(Moment::After, move || beat.store(true, Ordering::SeqCst)),
    );
    let stall = move || testbed::wait_until("a heartbeat", || beaten.load(Ordering::SeqCst));
    spy.always(
        |request| request.is_write() && request.path.contains("/configmaps/"),
        Fault::call(Moment::Before, stall),
    );
    app.converge();
    assert_eq!(app.history(), ["1 deployed"]);
}
