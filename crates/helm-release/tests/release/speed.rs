//! Round trips in sequence, which is what a distant API server makes slow.

use std::time::Duration;

use serde_json::json;
use testbed::{Chart, Namespace, Spy};

use crate::caller::{Caller, assert_contains, config_map};

#[test]
fn each_operation_takes_few_round_trips() {
    let ns = Namespace::new("trips");
    let spy = Spy::on(&ns).round_trip(Duration::from_millis(400));
    let chart = (0..10).fold(Chart::new("app"), |chart, n| {
        chart.template(
            &format!("{n}.yaml"),
            config_map(&format!("c{n}"), "v: 'x{{ .Values.v }}'"),
        )
    });
    let mut app = Caller::new(&spy.access(), chart);
    let at_most = |limit: usize| {
        let chain: Vec<_> = spy
            .longest_chain()
            .iter()
            .map(ToString::to_string)
            .collect();
        assert!(chain.len() <= limit, "{chain:#?}");
        spy.reset();
    };

    app.converge();
    at_most(5);
    assert!(app.is_settled());
    assert!(
        spy.requests()
            .iter()
            .all(|request| request.accept.contains("PartialObjectMetadata"))
    );
    at_most(1);
    app.set("v: 2").converge();
    at_most(5);
    // The plan reads the history and then sends the dry runs. The apply reuses nothing but the plan's render.
    app.set("v: 3").plan_and_converge(|_| at_most(2));
    at_most(5);
    // An uninstall checks the owner again once it has the lock.
    app.uninstall().unwrap();
    at_most(6);
}

#[test]
fn a_revision_made_between_the_plan_and_the_apply_is_not_overlooked() {
    let ns = Namespace::new("overtaken");
    let mut web = Caller::new(&ns, Chart::web());
    web.converge();
    web.set("message: ours").plan_and_converge(|web| {
        web.clone().set("message: theirs").converge();
    });
    assert_eq!(
        web.history(),
        ["1 superseded", "2 superseded", "3 deployed"]
    );
    assert_eq!(web.message(), "ours");
}

#[test]
fn an_object_taken_between_the_plan_and_the_apply_leaves_no_record() {
    let ns = Namespace::new("taken");
    let spy = Spy::on(&ns);
    let mut web = Caller::new(&spy.access(), Chart::web());
    let theirs = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web"}});
    let failure = web.try_plan_and_converge(|_| _ = ns.apply(theirs));
    assert_contains(&failure.unwrap_err(), &["ConfigMap", "take_ownership"]);
    assert_eq!(web.history(), [""; 0]);
    assert!(spy.writes().is_empty());
}

#[test]
fn an_install_follows_the_history_that_an_uninstall_has_kept() {
    let ns = Namespace::new("kept-history");
    let mut web = Caller::new(&ns, Chart::web());
    web.helm_upgrade(&[]);
    web.helm_upgrade(&["--history-max", "1"]);
    web.helm_upgrade(&["--history-max", "1"]);
    ns.helm(&["uninstall", "web", "--keep-history"]);
    assert!(!ns.exists("secret", "sh.helm.release.v1.web.v1"));
    web.plan_and_converge(|_| {});
    assert_eq!(web.observe().revision, 4);
}
