use std::thread;
use std::time::{Duration, Instant};

use testbed::{
    Access, Fault, Moment, Namespace, Process, Program, Relay, Request, Spy, wait_until,
};

use crate::config_map;

/// The status code, or 0 when there is no answer.
fn create(access: &Access, name: &str) -> u16 {
    let path = format!("/api/v1/namespaces/{}/configmaps", access.namespace_name());
    access.request("POST", &path, Some(config_map(name))).0
}

#[test]
fn a_relay_adds_distance_and_can_go_away() {
    let ns = Namespace::new("relay");
    let round_trip = Duration::from_millis(100);
    let relay = Relay::to(&ns).round_trip(round_trip);
    let far = relay.access();
    assert_eq!(create(&far, "first"), 201);

    let start = Instant::now();
    assert_eq!(create(&far, "second"), 201);
    assert!(start.elapsed() >= round_trip);

    relay.go_away();
    assert_eq!(create(&far, "third"), 0);
    relay.come_back();
    assert_eq!(create(&far, "third"), 201);
}

#[test]
fn a_cut_falls_before_or_after_the_server_sees_the_write() {
    let ns = Namespace::new("cut");
    let spy = Spy::on(&ns);
    spy.at_write(2, Fault::Cut(Moment::Before));
    spy.at_write(3, Fault::Cut(Moment::After));

    let statuses = ["one", "two", "three", "four"].map(|name| create(&spy.access(), name));
    assert_eq!(statuses, [201, 0, 0, 201]);
    assert!(!ns.exists("configmap", "two"));
    assert!(ns.exists("configmap", "three"));
}

#[test]
fn a_spy_answers_in_the_servers_place_and_calls_back() {
    let ns = Namespace::new("answers");
    let spy = Spy::on(&ns);
    let rival = ns.access();
    spy.at_write(1, Fault::Status(401));
    spy.at_write(2, Fault::ProxyPage(404));
    spy.at_write(
        3,
        Fault::call(Moment::Before, move || drop(rival.apply(config_map("a")))),
    );

    assert_eq!(
        ["a"; 3].map(|name| create(&spy.access(), name)),
        [401, 404, 409]
    );
}

#[test]
fn concurrent_requests_are_one_round_trip() {
    let ns = Namespace::new("round-trips");
    let spy = Spy::on(&ns).round_trip(Duration::from_secs(1));
    let access = spy.access();

    create(&access, "first");
    thread::scope(|scope| {
        for name in ["a", "b", "c"] {
            let access = &access;
            scope.spawn(move || create(access, name));
        }
    });
    assert_eq!((spy.writes().len(), spy.round_trips()), (4, 2));
}

#[test]
fn a_spy_streams_watches() {
    let ns = Namespace::new("watch");
    let spy = Spy::on(&ns);
    let mut watch = spy.access().command(Program::Kubectl);
    watch.args(["get", "configmaps", "--watch"]);
    let watcher = Process::spawn(watch);

    wait_until("the watch", || spy.requests().iter().any(Request::is_watch));
    ns.apply(config_map("latecomer"));
    wait_until("the event", || watcher.log().contains("latecomer"));
}
