//! Writing objects, reading them back, and the read cache.

use futures::future::join_all;
use kube_client::{DeleteParams, Form, Freshness, ObjectRef, Patch, Query, ReadFor, WriteOptions};
use serde_json::json;
use testbed::Namespace;

use crate::fixture::{connect, settings};

fn config_map(ns: &Namespace, name: &str) -> ObjectRef {
    ObjectRef::new("v1", "ConfigMap", Some(ns.name()), name)
}

#[expect(clippy::disallowed_methods, reason = "this tests the request itself")]
#[tokio::test]
async fn every_kind_of_write_arrives_and_ends_the_cached_state() {
    let ns = Namespace::new("writes");
    let (session, object) = (connect(settings(&ns)), config_map(&ns, "a"));
    let writes = tokio::spawn(async move {
        let options = WriteOptions {
            manager: Some("test"),
            force: true,
            ..WriteOptions::default()
        };
        let created = session.create(&object.skeleton(), options).await.unwrap();
        assert_eq!(session.cache().get(&object).await.unwrap(), Some(created));
        let mut body = object.skeleton();
        body["data"] = json!({"applied": "a\u{85}b\u{7f}"});
        for patch in [
            Patch::Apply(&body),
            Patch::Merge(&json!({"data": {"merged": "1"}})),
            Patch::Strategic(&json!({"data": {"strategic": "2"}})),
            Patch::Json(&json!([{"op": "add", "path": "/data/json", "value": "3"}])),
        ] {
            session.patch(&object, patch, options).await.unwrap();
        }
        let live = session.cache().get(&object).await.unwrap().unwrap();
        assert_eq!(
            live["data"],
            json!({"applied": "a\u{85}b\u{7f}", "merged": "1", "strategic": "2", "json": "3"})
        );
        assert!(live["metadata"]["managedFields"].is_null());
        assert_eq!(live.managed_fields()[0].manager.as_deref(), Some("test"));

        let mut whole = live.into_json();
        assert_eq!(whole["metadata"]["managedFields"][0]["manager"], "test");
        whole["misspelt"] = json!(1);
        let refusal = session.replace(&whole, options).await.unwrap_err();
        assert!(refusal.to_string().contains("misspelt"), "{refusal}");
        let lenient = WriteOptions {
            drops_unknown_fields: true,
            ..options
        };
        session.replace(&whole, lenient).await.unwrap();
        let warning = format!(r#"unknown field "misspelt" (when asked to update {object})"#);
        assert_eq!(session.take_warnings(), [warning]);

        assert_eq!(
            session
                .delete(&object, &DeleteParams::default())
                .await
                .unwrap(),
            None
        );
        assert_eq!(session.cache().get(&object).await.unwrap(), None);
    });
    writes.await.unwrap();
}

#[tokio::test]
async fn refreshes_share_a_list_but_a_second_refresh_sees_changes() {
    let ns = Namespace::new("refresh");
    let objects: Vec<_> = (0..8).map(|n| config_map(&ns, &format!("c{n}"))).collect();
    for object in &objects {
        ns.apply(object.skeleton());
    }
    let spy = testbed::Spy::on(&ns);
    let session = connect(settings(&spy.access()));
    let refresh = async |object| {
        let mut found = session
            .get_many(&[(object, Form::Metadata)], ReadFor::Refresh)
            .await;
        found.remove(0).unwrap().unwrap()
    };
    join_all(objects.iter().map(&refresh)).await;
    assert_eq!(spy.requests().len(), 4, "three single reads, then one list");

    let mut changed = objects[7].skeleton();
    changed["metadata"]["labels"] = json!({"changed": "yes"});
    ns.apply(changed);
    assert_eq!(refresh(&objects[7]).await.label("changed"), Some("yes"));
}

#[tokio::test]
async fn current_discovery_sees_a_kind_that_someone_else_defined() {
    let ns = Namespace::new("discovery");
    let session = connect(settings(&ns));
    let group = format!("{}.example.com", ns.name());
    let (api_version, name) = (format!("{group}/v1"), format!("{group}/v1/Widget"));
    let before = session
        .discovery()
        .api_versions(Freshness::Cached)
        .await
        .unwrap();
    assert!(before.contains("apps/v1/Deployment") && !before.contains(&name));
    ns.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]},
    }));
    let task = tokio::spawn(async move {
        let (discovery, mut backoff) = (session.discovery(), kube_client::Backoff::default());
        assert_eq!(
            discovery.api_versions(Freshness::Cached).await.unwrap(),
            before
        );
        while !discovery
            .api_versions(Freshness::Current)
            .await
            .unwrap()
            .contains(&name)
        {
            assert!(backoff.pause(&session).await.unwrap());
        }
        assert!(discovery.serves(&api_version, "Widget").await.unwrap());
        assert_eq!(
            session
                .list(&Query::new(&api_version, "Widget"))
                .await
                .unwrap(),
            []
        );
    });
    task.await.unwrap();
}
