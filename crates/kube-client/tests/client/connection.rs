//! Retries, credentials, absence and cancellation.

use std::time::Duration;

use futures::{StreamExt, future::join_all};
use kube_client::{Cluster, Error, Freshness, ObjectRef, Query, Settings, WriteOptions};
use serde_json::json;
use testbed::{Fault, Moment, Namespace, Relay, Spy};
use tokio_util::sync::CancellationToken;

use crate::fixture::{PATIENCE, connect, settings};

fn absent(ns: &Namespace) -> ObjectRef {
    ObjectRef::new("v1", "ConfigMap", Some(ns.name()), "absent")
}

#[tokio::test]
async fn many_requests_share_one_connection_and_watches_do_not_starve_them() {
    let ns = Namespace::new("shared");
    let relay = Relay::to(&ns);
    let (session, object) = (connect(settings(&relay.access())), absent(&ns));
    assert!(
        join_all((0..150).map(|_| session.get(&object)))
            .await
            .into_iter()
            .all(|found| found.unwrap().is_none())
    );
    assert_eq!(relay.connections(), 1);

    let watches = join_all((0..120).map(|_| session.wait_until(&object, |live| live.map(|_| ()))));
    let create = async {
        while relay.connections() < 2 {
            session.get(&object).await.unwrap();
        }
        session.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "absent", "namespace": ns.name()}}), WriteOptions::default()).await
    };
    let (seen, created) = tokio::join!(watches, create);
    assert!(created.is_ok() && seen.iter().all(Result::is_ok));
}

#[tokio::test]
async fn transient_failures_are_retried() {
    let ns = Namespace::new("retry");
    let spy = Spy::on(&ns);
    let session = connect(settings(&spy.access()));
    for fault in [
        Fault::Status(429),
        Fault::Status(503),
        Fault::ProxyPage(502),
        Fault::Cut(Moment::Before),
    ] {
        spy.once(|_| true, fault);
        assert_eq!(session.get(&absent(&ns)).await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_watch_outlives_its_connection() {
    let ns = Namespace::new("rewatch");
    let relay = Relay::to(&ns);
    let mut states =
        connect(settings(&relay.access())).watch(Query::new("v1", "Secret").namespace(ns.name()));
    assert!(states.next().await.unwrap().unwrap().is_empty());
    for count in 1..=2 {
        ns.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": format!("s{count}")}}));
        assert_eq!(states.next().await.unwrap().unwrap().len(), count);
        relay.away_for(Duration::from_millis(500));
    }
}

#[tokio::test]
async fn only_the_api_server_can_say_that_something_is_absent() {
    let ns = Namespace::new("absence");
    let spy = Spy::on(&ns);
    let session = connect(settings(&spy.access()));
    let of_unknown_kind = ObjectRef::new("nothing.example.com/v1", "Thing", None, "a");
    assert_eq!(session.get(&of_unknown_kind).await.unwrap(), None);
    for fault in [
        Fault::ProxyPage(404),
        Fault::Status(401),
        Fault::Status(403),
    ] {
        spy.always(|_| true, fault);
        for object in [&absent(&ns), &of_unknown_kind] {
            assert!(session.get(object).await.unwrap_err().is_access_failure());
        }
        spy.heal();
    }
}

#[tokio::test]
async fn a_new_cluster_gets_a_moment_to_let_us_in() {
    let ns = Namespace::new("contact");
    let spy = Spy::on(&ns);
    spy.times(2, |_| true, Fault::Status(401));
    let session = connect(settings(&spy.access()));
    assert!(
        session
            .get(&absent(&ns))
            .await
            .unwrap_err()
            .to_string()
            .contains("`exec`")
    );
    assert_eq!(
        session.first_contact().get(&absent(&ns)).await.unwrap(),
        None
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_credential_command_runs_once_and_again_after_a_401() {
    let ns = Namespace::new("exec");
    let (spy, folder) = (Spy::on(&ns), testbed::scratch());
    let runs = folder.path().join("runs");
    let credential = json!({"status": {"token": ns.token()}}).to_string();
    let exec = kube_client::Exec {
        api_version: "client.authentication.k8s.io/v1".into(),
        command: "sh".into(),
        args: vec![
            "-c".into(),
            r#"printf x >> "$RUNS"; echo "$CREDENTIAL""#.into(),
        ],
        env: [
            ("RUNS".into(), runs.display().to_string()),
            ("CREDENTIAL".into(), credential),
        ]
        .into(),
    };
    let (session, object) = (
        connect(Settings {
            exec: Some(exec),
            ..settings(&spy.access())
        }),
        absent(&ns),
    );
    for expected in ["x", "xx"] {
        assert!(
            join_all((0..10).map(|_| session.get(&object)))
                .await
                .iter()
                .all(Result::is_ok)
        );
        assert_eq!(std::fs::read_to_string(&runs).unwrap(), expected);
        spy.once(|_| true, Fault::Status(401));
    }
}

#[tokio::test]
async fn a_wrong_authority_is_not_retried() {
    let ns = Namespace::new("tls");
    let stranger = testbed::Identity::new(&["localhost"]).ca_pem.clone();
    let error = connect(Settings {
        cluster_ca_certificate: Some(stranger),
        ..settings(&ns)
    })
    .discovery()
    .version(Freshness::Cached)
    .await
    .unwrap_err();
    assert!(matches!(error, Error::Tls { .. }), "{error}");
}

#[tokio::test]
async fn another_cluster_is_an_error_unless_allowed() {
    let ns = Namespace::new("identity");
    let error = connect(settings(&ns))
        .check_identity(Some("other"))
        .await
        .unwrap_err();
    assert!(error.to_string().contains("allow_cluster_change"));
    let session = connect(Settings {
        allow_cluster_change: true,
        ..settings(&ns)
    });
    let found = session
        .check_identity(Some("other"))
        .await
        .unwrap()
        .unwrap();
    assert_eq!(ns.get("namespace", "kube-system")["metadata"]["uid"], found);
    assert!(
        session
            .now()
            .await
            .unwrap()
            .duration_since(jiff::Timestamp::now())
            .abs()
            .as_secs()
            < 60
    );
}

#[tokio::test]
async fn cancelling_ends_a_wait() {
    let ns = Namespace::new("cancel");
    let cancel = CancellationToken::new();
    let session = Cluster::new(settings(&ns)).session(cancel.clone(), PATIENCE);
    let never = |_: Option<&_>| {
        cancel.cancel();
        None::<()>
    };
    assert!(
        session
            .wait_until(&absent(&ns), never)
            .await
            .unwrap_err()
            .is_cancelled()
    );
}

#[tokio::test]
async fn a_session_without_a_cluster_says_how_to_name_one() {
    let session =
        Cluster::new(Settings::default()).session(CancellationToken::new(), Duration::MAX);
    let task = tokio::spawn(async move { session.check_identity(None).await });
    assert!(
        task.await
            .unwrap()
            .unwrap_err()
            .to_string()
            .contains("config_path")
    );
}
