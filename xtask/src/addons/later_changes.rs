//! Changes every argument of `examples/addons` after the first apply.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testbed::{Cluster, Workspace, items, text};

use super::traefik::LISTED_CLIENT;

const ADDRESS: &str = "windlass_cluster_addons.all";

/// Each step is an override of the example's resource. The last leaves both Traefiks, off AWS.
fn steps(charts: &Path) -> [(&'static str, Value); 2] {
    let whitelist = [format!("{LISTED_CLIENT}/32")];
    let on_aws = json!({
        "cluster_name": "renamed",
        "region": "eu-central-1",
        "vpc_id": "vpc-0fedcba9876543210",
        "chart_mirror": charts.join("."),
        "role_arns": "${{ for key in local.with_roles : key => \"arn:aws:iam::123456789012:role/renamed\" }}",
        "metrics": {"enabled": false},
        "logging": {"applications": {"enabled": false}, "host": {"enabled": true}},
        "overrides": {"cert_manager": {"namespace": "certificates"}, "argocd": {"name": "delivery"}},
        "upgrade_install": true,
        "take_ownership": true,
        "ignore_fields": [{"path": "metadata.annotations.note"}],
        "allow_recreate": ["Job/migrate"],
        "allow_delete": ["PersistentVolumeClaim/scratch"],
        "on_drift": "warn",
        "preview": "full",
        "timeout": 900,
        "wait": false,
    });
    let elsewhere = json!({
        "region": null,
        "addons": {"only": ["argocd", "dashboard", "ingress_admin", "ingress_default"]},
        "ingress": {"admin": {"domain": "admin.test", "whitelist": whitelist}, "default": {"domain": "apps.test"}},
    });
    [
        ("New names and settings", on_aws),
        ("Fewer add-ons, off AWS", elsewhere),
    ]
}

pub(super) fn check(tf: &Workspace, cluster: &Cluster, charts: &Path) -> Result<()> {
    // What deleting a CRD or a namespace would take with it.
    let own = cluster.within("system-argocd");
    own.apply(json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": {"name": "own"}, "spec": {}}));
    let holders = data_holders(cluster);

    let mut unchanged = arguments(tf);
    for (title, step) in steps(charts) {
        tf.file(
            "main_override.tf.json",
            json!({"resource": {"windlass_cluster_addons": {"all": step}}}).to_string(),
        );
        let plan = tf.plan();
        ensure!(
            plan.actions(ADDRESS) == ["update"],
            "{title}: the plan is not an update:\n{}",
            plan.text()
        );
        println!("{title}: applied in {:.1?}", plan.apply().elapsed);
        tf.assert_empty_plan();
        let lost = &holders - &data_holders(cluster);
        ensure!(
            lost.is_empty() && own.exists("appproject", "own"),
            "{title}: these were deleted: {lost:?}"
        );
        unchanged.retain(|name| step.get(name).is_none());
    }
    ensure!(
        unchanged.is_empty(),
        "no step changes these arguments: {unchanged:?}"
    );
    Ok(())
}

/// The resource's arguments, from the provider's schema.
fn arguments(tf: &Workspace) -> Vec<String> {
    let schemas = tf
        .run(&["providers", "schema", "-json"])
        .assert_success()
        .json();
    let resources =
        &schemas["provider_schemas"]["terraform.local/windlass/windlass"]["resource_schemas"];
    let attributes = resources["windlass_cluster_addons"]["block"]["attributes"]
        .as_object()
        .into_iter()
        .flatten();
    let is_argument =
        |attribute: &Value| attribute["optional"] == true || attribute["required"] == true;
    attributes
        .filter(|(_, attribute)| is_argument(attribute))
        .map(|(name, _)| name.clone())
        .collect()
}

/// The name and UID of every CRD, namespace and claim.
fn data_holders(cluster: &Cluster) -> BTreeSet<String> {
    let listed = cluster
        .kubectl(&[
            "get",
            "crds,namespaces,pvc",
            "--all-namespaces",
            "--output=json",
        ])
        .json();
    let alive = items(&listed["items"])
        .iter()
        .map(|object| &object["metadata"])
        .filter(|metadata| metadata["deletionTimestamp"].is_null());
    alive
        .map(|metadata| format!("{} {}", text(&metadata["name"]), text(&metadata["uid"])))
        .collect()
}
