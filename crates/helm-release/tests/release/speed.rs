//! Round trips in sequence, which is what a distant API server makes slow.

use std::time::Duration;

use testbed::{Chart, Namespace, Spy};

use crate::caller::{Caller, config_map};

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
    // The plan reads the history and tries the objects unread, and the apply goes on from that history.
    app.set("v: 3").plan_and_converge(|_| at_most(2));
    at_most(4);
    app.uninstall().unwrap();
    at_most(5);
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
