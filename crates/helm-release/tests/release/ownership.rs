//! Only one caller owns a release, and no other writes over it or deletes it.

use std::thread;

use helm_release::{Error, SyncStatus};
use serde_json::json;
use testbed::{Chart, Fault, Moment, Namespace, Spy, image};

use crate::caller::{Caller, assert_contains};

#[track_caller]
fn assert_has_lost_the_release(old: &mut Caller) {
    let history = old.history();
    assert_contains(&old.observe().drift.concat(), &["belongs to another"]);
    assert_eq!(old.sync_status(), SyncStatus::Drifted);
    assert_contains(
        &old.plan().unwrap().warnings.concat(),
        &["taken the release over"],
    );
    assert_contains(
        &old.clone().set("message: old").fail(),
        &["belongs to another resource"],
    );
    assert_contains(&old.uninstall().unwrap().concat(), &["not uninstalled"]);
    assert_eq!(old.history(), history);
    assert!(old.access.exists("deployment", "web"));
}

#[test]
fn an_import_takes_the_release_without_a_revision_and_a_rollback_does_not_undo_that() {
    let ns = Namespace::new("import-token");
    let mut old = Caller::new(&ns, Chart::web());
    old.converge();
    old.set("message: two").converge();
    let mut new = old.twin();
    new.observe();
    assert!(old.is_settled(), "an import alone writes nothing");
    assert_eq!(new.converge().observation.revision, 2);
    assert!(new.is_settled());
    assert_has_lost_the_release(&mut old);

    ns.helm(&["rollback", "web", "1"]);
    new.helm_upgrade(&[]);
    assert_has_lost_the_release(&mut old);
    new.converge();
    assert!(new.uninstall().unwrap().is_empty() && new.history().is_empty());
}

#[test]
fn upgrade_install_takes_the_release_only_if_its_upgrade_succeeds() {
    let ns = Namespace::new("takeover");
    let mut old = Caller::new(&ns, Chart::web());
    old.converge();
    let mut new = old.twin();
    (new.options.upgrade_install, new.options.atomic) = (true, true);
    new.chart = Chart::web().hook("gate", "pre-upgrade", image::CRASHING);
    new.fail();
    assert!(old.is_settled());

    new.chart = Chart::web();
    new.set("message: new").converge();
    assert_has_lost_the_release(&mut old);
    ns.helm3(&["rollback", "web", "1"]);
    assert_has_lost_the_release(&mut old);
}

#[test]
fn a_release_from_before_tokens_stays_its_owners_until_it_is_taken() {
    let ns = Namespace::new("no-token");
    let mut old = Caller::new(&ns, Chart::web());
    let token = old.options.token.take();
    old.converge();
    old.options.token = token;
    // The run is killed before it has stored its new token.
    old.clone().set("message: two").converge();
    old.options.token = Some("made-again".to_owned());
    old.converge();
    assert!(old.is_settled());

    let mut new = old.twin();
    assert_contains(&new.fail(), &["already exists"]);
    new.options.upgrade_install = true;
    new.converge();
    assert_has_lost_the_release(&mut old);
}

#[test]
fn of_two_creates_at_once_one_succeeds() {
    let ns = Namespace::new("two-creates");
    let mut first = Caller::new(&ns, Chart::web());
    let mut second = first.twin();
    let succeeded = thread::scope(|scope| {
        let other = scope.spawn(|| first.try_converge().is_ok());
        [second.try_converge().is_ok(), other.join().unwrap()]
    });
    assert_ne!(succeeded[0], succeeded[1]);
    assert_eq!(first.history(), ["1 deployed"]);
}

#[test]
fn a_create_does_not_resume_anothers_uninstall() {
    let ns = Namespace::new("uninstalling");
    let mut old = Caller::new(
        &ns,
        Chart::web().hook("last", "post-delete", image::CRASHING),
    );
    old.converge();
    old.uninstall().unwrap_err();
    assert_contains(&old.twin().fail(), &["already exists", "uninstalling"]);
}

#[test]
fn an_uninstall_notices_a_takeover_just_before_its_lock() {
    let ns = Namespace::new("late-takeover");
    let spy = Spy::on(&ns);
    let mut old = Caller::new(&spy.access(), Chart::web());
    old.converge();
    let mut new = Caller {
        access: (*ns).clone(),
        ..old.twin()
    };
    new.options.upgrade_install = true;
    spy.at_write(
        1,
        Fault::call(Moment::Before, move || drop(new.clone().converge())),
    );
    assert_contains(&old.uninstall().unwrap().concat(), &["not uninstalled"]);
    assert_eq!(old.history(), ["1 deployed"]);
    assert!(ns.exists("deployment", "web"));
}

#[test]
fn a_deployed_release_is_resumable_until_its_create_finishes() {
    let ns = Namespace::new("unfinished");
    let mut first = Caller::new(&ns, Chart::web());
    first.options.unfinished = true;
    first.check_vacant().unwrap();
    first.converge();
    let mut second = first.twin();
    second.check_vacant().unwrap();
    assert_eq!(second.converge().observation.revision, 1);
    assert!(matches!(first.finish(), Err(Error::TakenOver)));

    second.set("message: two").converge();
    second.finish().unwrap();
    assert!(matches!(
        second.twin().check_vacant(),
        Err(Error::Taken { .. })
    ));
    assert!(
        second.observe().outputs.is_none(),
        "the record was read again"
    );
    ns.helm(&["rollback", "web", "1"]);
    assert_contains(&second.twin().fail(), &["already exists"]);
}

#[test]
fn storing_a_resumed_install_as_deployed_is_its_last_write() {
    let ns = Namespace::new("last-write");
    let spy = Spy::on(&ns);
    let mut web = Caller::new(
        &spy.access(),
        Chart::web().hook("gate", "post-install", image::CRASHING),
    );
    web.options.max_history = 1;
    web.fail();
    let mut retry = web.twin();
    retry.options.disable_hooks = true;
    retry.converge();
    let last = spy.writes().pop().unwrap();
    assert_eq!(
        last.json()["metadata"]["labels"]["status"],
        json!("deployed")
    );
    assert_eq!(retry.history(), ["2 deployed"]);
}
