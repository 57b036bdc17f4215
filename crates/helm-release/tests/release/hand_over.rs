//! What `on_drift` does about someone else's revision.

use helm_release::{OnDrift, SyncStatus};
use serde_json::json;
use testbed::{Chart, Namespace, Spy, image};

use crate::caller::{Caller, assert_contains};

#[test]
fn another_owners_upgrade_is_drift_and_not_a_change_of_arguments() {
    let ns = Namespace::new("hand-over");
    let spy = Spy::on(&ns);
    let mut web = Caller::new(&spy.access(), Chart::web());
    web.options.on_drift = OnDrift::Warn;
    web.converge();
    web.helm_upgrade(&["--set", "message=theirs"]);
    spy.reset();
    for observation in [web.observe(), web.observe(), web.repair()] {
        assert_eq!((observation.revision, observation.drift.len()), (2, 1));
        assert_contains(&observation.drift[0], &["Revision 2", "someone else"]);
    }
    assert!(spy.writes().is_empty());
    assert_eq!(web.sync_status(), SyncStatus::Drifted);
    let modes = [OnDrift::Repair, OnDrift::Warn, OnDrift::Ignore];
    assert_eq!(
        modes.map(|mode| web.sync_status().needs_converge(mode)),
        [true, false, false]
    );

    assert_eq!(
        web.set("message: ours").sync_status(),
        SyncStatus::ArgumentsChanged
    );
    assert!(web.converge().observation.drift.is_empty());
    assert_eq!(web.message(), "ours");
}

#[test]
fn our_own_failed_upgrade_is_not_left_as_drift() {
    let ns = Namespace::new("own-failure");
    let mut web = Caller::new(
        &ns,
        Chart::web().hook("gate", "post-upgrade", image::CRASHING),
    );
    web.options.on_drift = OnDrift::Warn;
    web.converge();
    // The failure happens in a copy, as if the run had been killed before it saved its state.
    web.clone().set("message: bye").fail();
    assert!(web.observe().drift.is_empty());
    assert_eq!(web.sync_status(), SyncStatus::Unfinished);
    assert!(web.sync_status().needs_converge(OnDrift::Warn));
}

#[test]
fn ignored_drift_is_not_looked_for_until_it_counts_again() {
    let ns = Namespace::new("ignore-drift");
    let spy = Spy::on(&ns);
    let mut web = Caller::new(&spy.access(), Chart::web());
    web.options.on_drift = OnDrift::Ignore;
    web.converge();
    web.helm_upgrade(&["--set", "message=theirs"]);
    ns.patch("configmap", "web", json!({"data": {"message": "edited"}}));
    spy.reset();
    for observation in [web.observe(), web.observe(), web.repair()] {
        assert_eq!((observation.revision, observation.drift), (2, vec![]));
    }
    assert!(
        spy.requests()
            .iter()
            .all(|request| request.path.contains("/secrets"))
    );

    web.options.on_drift = OnDrift::Warn;
    assert_contains(
        &web.observe().drift.concat(),
        &["Revision 2", "data.message"],
    );
}
