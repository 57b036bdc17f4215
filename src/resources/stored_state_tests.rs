//! Private state of version 1 opens whole, for every resource type.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use protocol::{Private, Resource};
use serde_json::{Value, json};

use super::{
    AnyFields, CertificateFields, ChallManager, ClusterAddons, ClusterAuth, ControllerResource,
    HelmRelease, Manifest, Project,
};
use crate::kinds::aws_auth::AuthEntries;
use crate::kinds::field_patch::Patch;
use crate::kinds::object_set::Objects;
use crate::kinds::release::Releases;
use crate::lifecycle::{Kind, Managed};

fn version_1<K: Kind>() -> Value {
    let path = testbed::repository_root().join("tests/states/0.1.0/state.json");
    let state: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let mut resources = state["resources"].as_array().unwrap().iter();
    let resource = resources
        .find(|resource| resource["type"] == K::TYPE_NAME)
        .unwrap();
    let private = BASE64_STANDARD.decode(resource["instances"][0]["private"].as_str().unwrap());
    serde_json::from_slice::<Value>(&private.unwrap()).unwrap()["data"].take()
}

/// What is stored again after `stored` has been upgraded and read.
fn reopened<K: Kind>(mut stored: Value) -> Value {
    type PrivateOf<K> = <Managed<K> as Resource>::Private;
    PrivateOf::<K>::upgrade(1, &mut stored).unwrap();
    json!(serde_json::from_value::<PrivateOf<K>>(stored).unwrap())
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

fn assert_opens_whole<K: Kind>() {
    let (old, new) = (version_1::<K>(), reopened::<K>(version_1::<K>()));
    let kept = texts(&new);
    let lost: Vec<_> = texts(&old)
        .into_iter()
        .filter(|text| !kept.contains(text))
        .collect();
    assert_eq!(lost, [""; 0], "{}", K::TYPE_NAME);
    assert!(new["home"].is_string() && new["unfinished"].is_null() && new["is_imported"] == false);
}

#[test]
fn nothing_is_lost() {
    assert_opens_whole::<Releases<HelmRelease>>();
    assert_opens_whole::<Releases<ClusterAddons>>();
    assert_opens_whole::<Objects<Manifest>>();
    assert_opens_whole::<Objects<ChallManager>>();
    assert_opens_whole::<Objects<ControllerResource>>();
    assert_opens_whole::<Objects<Project>>();
    assert_opens_whole::<Patch<AnyFields>>();
    assert_opens_whole::<Patch<CertificateFields>>();
    assert_opens_whole::<AuthEntries<ClusterAuth>>();
}

#[test]
fn a_failed_update_stays_unfinished() {
    let mut manifest = version_1::<Objects<Manifest>>();
    manifest["is_unfinished"] = json!(true);
    assert_eq!(
        reopened::<Objects<Manifest>>(manifest)["unfinished"],
        "converge"
    );

    let mut patch = version_1::<Patch<AnyFields>>();
    patch["unfinished"] = json!({"api_version": "v1", "kind": "ConfigMap", "name": "other"});
    let patch = reopened::<Patch<AnyFields>>(patch);
    assert_eq!(
        [&patch["unfinished"], &patch["kind"]["target"]["name"]],
        ["converge", "other"]
    );
}

#[test]
fn a_remote_cluster_stays_guarded() {
    let mut stored = version_1::<Objects<ChallManager>>();
    stored["sites"]["remote"] =
        json!({"home": "remote-uid", "inventory": stored["sites"]["local"]["inventory"]});
    let kind = &reopened::<Objects<ChallManager>>(stored)["kind"];
    assert_eq!(kind["remote_home"], "remote-uid");
    assert_eq!(kind["inventories"]["remote"], kind["inventories"]["local"]);
}
