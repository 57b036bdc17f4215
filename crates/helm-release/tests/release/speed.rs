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
    app.uninstall().unwrap();
    at_most(7);
}
