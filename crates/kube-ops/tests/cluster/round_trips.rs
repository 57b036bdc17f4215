//! How many requests each operation takes, and how many of them in sequence.

use std::time::Duration;

use kube_client::{ObjectRef, Patch, WriteOptions};
use kube_ops::{Changes, Detail, Fate, Inventory, Reason, Rules};
use testbed::Spy;

use crate::fixture::{DEFINITION, Fixture, WIDGET, config_map, connect, settings, workload};

fn methods(spy: &Spy) -> Vec<String> {
    let methods = spy
        .requests()
        .iter()
        .map(|request| request.method.clone())
        .collect();
    spy.reset();
    methods
}

#[tokio::test]
async fn one_object_takes_one_request_for_each_operation() {
    let mut it = Fixture::new("single");
    let spy = Spy::on(&it.ns);
    it.reconnect(&spy.access());
    it.apply(&[&config_map("a", "x: one")]).await;
    it.drift().await;
    it.want(&[&config_map("a", "x: two")]);
    kube_ops::dry_run(&it.session, &it.set, &it.inventory, &it.rules)
        .await
        .unwrap();
    it.apply(&[&config_map("a", "x: two")]).await;
    it.remove().await.unwrap();
    assert_eq!(methods(&spy), ["PATCH", "GET", "PATCH", "PATCH", "DELETE"]);
}

#[tokio::test]
async fn a_clean_set_is_checked_in_one_wave_of_metadata_and_not_written() {
    let mut it = Fixture::new("wave");
    let mut documents: Vec<_> = (0..30)
        .map(|index| config_map(&format!("c{index}"), "x: one"))
        .collect();
    documents.extend([
        DEFINITION.to_owned(),
        WIDGET.to_owned(),
        workload("Deployment", "replicas: 1,", "image: app"),
    ]);
    let documents: Vec<_> = documents.iter().map(String::as_str).collect();
    it.apply(&documents).await;
    it.ns.wait_for("deployment", "web", |web| {
        web["status"]["availableReplicas"] == 1
    });

    let spy = Spy::on(&it.ns).round_trip(Duration::from_millis(500));
    it.reconnect(&spy.access());
    assert!(
        !kube_ops::read_metadata(&it.session, &it.inventory, &it.set.owner)
            .await
            .unwrap()
            .needs_objects()
    );
    assert_eq!((spy.requests().len(), spy.round_trips()), (4, 1));
    assert!(
        spy.requests()
            .iter()
            .all(|request| request.accept.contains("PartialObjectMetadata"))
    );
    spy.reset();
    it.apply(&documents).await;
    assert_eq!(methods(&spy), ["GET"; 4]);
    it.reconnect(&it.ns.within(it.ns.name()));
    it.remove().await.unwrap();
}

#[tokio::test]
async fn a_dry_run_reads_only_what_the_cluster_refuses() {
    let mut it = Fixture::new("unread");
    let deployment = |image| workload("Deployment", "replicas: 1,", image);
    let same = config_map("same", "x: one");
    it.apply(&[&same, &deployment("image: one")]).await;
    it.ns.apply_yaml(&config_map("theirs", "x: one"));

    let spy = Spy::on(&it.ns);
    it.reconnect(&spy.access());
    let (new, theirs) = (config_map("new", "x: one"), config_map("theirs", "x: two"));
    it.want(&[&same, &deployment("image: two"), &new, &theirs]);
    let dry_run = kube_ops::dry_run(&it.session, &it.set, &it.inventory, &it.rules);
    let refusals = dry_run.await.unwrap().refusals;
    assert!(matches!(&refusals[..], [kube_ops::Error::NotOurs { .. }]));
    assert!(spy.writes().is_empty());
    let mut methods = methods(&spy);
    methods.sort();
    assert_eq!(methods, ["GET", "PATCH", "PATCH", "PATCH"]);
}

#[tokio::test]
async fn a_dry_run_starts_from_the_cached_object_and_reads_again_if_it_has_changed() {
    let mut it = Fixture::new("cached");
    it.apply(&[&config_map("a", "x: one")]).await;
    it.inventory.forget_fingerprints();
    let spy = Spy::on(&it.ns);
    it.reconnect(&spy.access());
    let object = ObjectRef::new("v1", "ConfigMap", Some(it.ns.name()), "a");
    it.session.cache().get(&object).await.unwrap();

    let wanted = config_map("a", "x: two");
    assert!(it.dry_run(&[&wanted]).await.refusals.is_empty());
    assert_eq!(methods(&spy), ["GET", "PATCH"]);

    let patch = serde_json::json!({"metadata": {"annotations": {"example.com/owner": "other"}}});
    connect(settings(&it.ns))
        .patch(&object, Patch::Merge(&patch), WriteOptions::default())
        .await
        .unwrap();
    let refusals = it.dry_run(&[&wanted]).await.refusals;
    assert!(matches!(&refusals[..], [kube_ops::Error::NotOurs { .. }]));
    assert_eq!(methods(&spy), ["PATCH", "GET"]);

    it.ns.delete("configmap", "a");
    let changes = Changes::none(Detail::Full).with_dry_run(&it.dry_run(&[&wanted]).await);
    assert!(changes.has(&Fate::Create));
}

#[tokio::test]
async fn cached_reads_share_a_list_but_never_of_secrets_and_see_our_writes() {
    let mut it = Fixture::new("glance");
    let names: Vec<_> = (0..40).map(|index| format!("c{index}")).collect();
    let documents: Vec<_> = (names.iter().map(|name| config_map(name, "")))
        .flat_map(|map| [map.replace("ConfigMap", "Secret"), map])
        .collect();
    let documents: Vec<_> = documents.iter().map(String::as_str).collect();
    it.apply(&documents).await;

    let spy = Spy::on(&it.ns);
    it.reconnect(&spy.access());
    let reference = |kind, name: &str| ObjectRef::new("v1", kind, Some(it.ns.name()), name);
    for (kind, requests) in [("ConfigMap", 10), ("Secret", 40)] {
        for name in names.iter().chain(&names) {
            let found = it
                .session
                .cache()
                .get(&reference(kind, name))
                .await
                .unwrap();
            assert_eq!(found.unwrap()["metadata"]["name"], *name);
        }
        assert_eq!(methods(&spy).len(), requests);
    }

    let (changed, deleted) = (reference("ConfigMap", "c0"), reference("ConfigMap", "c1"));
    let patch = serde_json::json!({"data": {"x": "two"}});
    it.session
        .patch(&changed, Patch::Merge(&patch), WriteOptions::default())
        .await
        .unwrap();
    kube_ops::delete_object(&it.session, &deleted, None, &it.set.owner, Reason::Destroy)
        .await
        .unwrap();
    let found = it.session.cache().get(&changed).await.unwrap();
    assert_eq!(found.unwrap()["data"]["x"], "two");
    assert!(it.session.cache().get(&deleted).await.unwrap().is_none());
}

#[tokio::test]
async fn many_small_sets_share_a_list_when_refreshed() {
    let mut it = Fixture::new("many");
    let mut inventories = Vec::new();
    for index in 0..20 {
        it.want(&[&config_map(&format!("c{index}"), "x: one")]);
        inventories.push(
            kube_ops::apply(
                &it.session,
                &it.set,
                &Inventory::default(),
                &Rules::default(),
            )
            .await
            .inventory,
        );
    }
    it.ns.patch(
        "configmap",
        "c10",
        serde_json::json!({"data": {"x": "two"}}),
    );

    let spy = Spy::on(&it.ns);
    it.reconnect(&spy.access());
    let partials = futures::future::try_join_all(
        inventories
            .iter()
            .map(|inventory| kube_ops::read_metadata(&it.session, inventory, &it.set.owner)),
    );
    let maybe_changed: Vec<_> = partials
        .await
        .unwrap()
        .iter()
        .map(kube_ops::PartialDrift::needs_objects)
        .collect();
    assert_eq!(
        maybe_changed,
        (0..20).map(|index| index == 10).collect::<Vec<_>>()
    );
    assert_eq!(methods(&spy), ["GET"; 4]);
}
