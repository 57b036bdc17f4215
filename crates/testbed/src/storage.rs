//! Gives each claim a volume, and removes the volume afterwards.

use reqwest::Method;
use serde_json::{Value, json};

use crate::api::{Api, items, name_of, namespace_of, text};
use crate::background::{Task, spawn};
use crate::{Access, events};

/// A storage class whose volumes cannot be `ReadWriteMany`, like a cloud's block storage.
pub const SINGLE_NODE_CLASS: &str = "single-node";

const DEFAULT_CLASS: &str = "standard";
const PROVISIONER: &str = "testbed.local/simulated";
const VOLUMES: &str = "/api/v1/persistentvolumes";

/// Makes the storage for the claim with this UID, and returns the fields of a volume's `spec` that say where it is.
type Backing = fn(&str) -> Value;

pub(crate) fn provision(cluster: &Access, backing: Backing) -> Task {
    add_classes(cluster);
    let api = cluster.api.clone();
    spawn(async move {
        tokio::join!(provision_claims(api.clone(), backing), reclaim_volumes(api));
    })
}

fn add_classes(cluster: &Access) {
    for name in [DEFAULT_CLASS, SINGLE_NODE_CLASS] {
        let is_default = (name == DEFAULT_CLASS).to_string();
        cluster.apply(json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {
                "name": name,
                "annotations": {"storageclass.kubernetes.io/is-default-class": is_default},
            },
            "provisioner": PROVISIONER,
            "allowVolumeExpansion": true,
        }));
    }
}

async fn provision_claims(api: Api, backing: Backing) {
    api.follow("/api/v1/persistentvolumeclaims", |claim, gone| {
        // The controller manager asks for a volume with this annotation.
        let asked = &claim["metadata"]["annotations"]["volume.kubernetes.io/storage-provisioner"];
        if !gone && asked.is_string() && claim["spec"]["volumeName"].is_null() {
            tokio::spawn(create_volume(api.clone(), claim, backing));
        }
    })
    .await;
}

async fn create_volume(api: Api, claim: Value, backing: Backing) {
    let (spec, uid) = (&claim["spec"], text(&claim["metadata"]["uid"]));
    let shared = items(&spec["accessModes"])
        .iter()
        .any(|mode| mode == "ReadWriteMany");
    if shared && spec["storageClassName"] == SINGLE_NODE_CLASS {
        // The AWS EBS driver's words.
        let message = format!(
            "failed to provision volume with StorageClass {SINGLE_NODE_CLASS:?}: rpc error: \
             code = InvalidArgument desc = Volume capabilities not supported"
        );
        return events::record(&api, &claim, "ProvisioningFailed", &message).await;
    }
    let mut volume = json!({
        "metadata": {
            "name": format!("pvc-{uid}"),
            "annotations": {"pv.kubernetes.io/provisioned-by": PROVISIONER},
        },
        "spec": {
            "capacity": spec["resources"]["requests"],
            "accessModes": spec["accessModes"],
            "volumeMode": spec["volumeMode"],
            "storageClassName": spec["storageClassName"],
            "persistentVolumeReclaimPolicy": "Delete",
            "claimRef": {"namespace": namespace_of(&claim), "name": name_of(&claim), "uid": uid},
        },
    });
    for (field, value) in backing(uid).as_object().into_iter().flatten() {
        volume["spec"][field] = value.clone();
    }
    api.send(Method::POST, VOLUMES, Some(&volume)).await;
}

async fn reclaim_volumes(api: Api) {
    api.follow(VOLUMES, |volume, gone| {
        let released = volume["status"]["phase"] == "Released"
            && volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
            && volume["metadata"]["deletionTimestamp"].is_null();
        if released && !gone {
            let (api, path) = (api.clone(), format!("{VOLUMES}/{}", name_of(&volume)));
            tokio::spawn(async move { api.send(Method::DELETE, &path, None).await });
        }
    })
    .await;
}
