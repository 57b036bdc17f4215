//! Installations that name another cluster, or need a second control plane.

use serde_json::json;
use testbed::{Cluster, Namespace};

use super::{ADDRESS, configure, namespace, pod_template};
use crate::{crds, tofu};

#[test]
fn the_target_namespace_lives_and_ends_in_the_other_cluster() {
    let (name, remote) = (Namespace::reserve("remote"), Cluster::second());
    let tf = tofu(&name);
    tf.set_sensitive("remote", remote.kubeconfig_text());
    configure(&tf, "kubeconfig = var.remote");
    tf.apply().assert_lacks(remote.token());
    let (service, target) = (
        namespace(&tf, &name, "namespace"),
        namespace(&tf, remote, "target_namespace"),
    );
    assert!(!name.exists("namespace", target.namespace_name()));
    assert_eq!(
        target.names("networkpolicy"),
        ["deny-all", "dns", "internet"]
    );
    let pod = &pod_template(&service, "chall-manager")["spec"];
    assert_eq!(
        pod["volumes"][1]["secret"]["items"],
        json!([{ "key": "kubeconfig", "path": "kubeconfig" }])
    );
    assert!(pod.get("serviceAccountName").is_none() && target.list("role").is_empty());

    target.delete("networkpolicy", "internet");
    tf.set_sensitive(
        "remote",
        format!("{}\n# renewed\n", remote.kubeconfig_text()),
    );
    let plan = tf.plan();
    assert_eq!(plan.actions(ADDRESS), ["update"]);
    plan.assert_contains("internet");
    plan.apply();
    assert!(target.exists("networkpolicy", "internet"));
    tf.assert_empty_plan();

    tf.set_sensitive("remote", name.kubeconfig_text());
    assert_eq!(tf.plan().actions(ADDRESS), ["delete", "create"]);
    tf.destroy();
    assert!(!remote.exists("namespace", target.namespace_name()));
}

/// On the second cluster, since the kind changes what other tests get by default.
#[test]
fn a_cluster_with_cilium_gets_its_kind_of_policy() {
    let ns = Cluster::second().namespace("cilium");
    crds::install(&ns, crds::CILIUM_POLICY);
    let tf = tofu(&ns);
    configure(&tf, "namespace = var.namespace");
    tf.apply();
    tf.assert_empty_plan();
    let name = format!("cm-{ns}-api-server");
    let policy = ns.get("ciliumnetworkpolicy", &name);
    assert_eq!(
        policy["spec"]["egress"],
        json!([{ "toEntities": ["kube-apiserver"] }])
    );
    assert_eq!(
        policy["spec"]["endpointSelector"]["matchLabels"],
        tf.attributes(ADDRESS)["pod_labels"]
    );
    assert!(!ns.exists("networkpolicy", &name));
    tf.destroy();
}

#[test]
fn two_parts_in_one_cluster_keep_what_an_unsaved_update_added() {
    let name = Namespace::reserve("both");
    let tf = tofu(&name);
    tf.set_sensitive("remote", name.kubeconfig_text());
    configure(&tf, "kubeconfig = var.remote");
    tf.apply();
    let saved = tf.state_text();
    configure(
        &tf,
        "kubeconfig = var.remote\ntarget_egress_cidrs = [\"10.1.0.0/16\"]",
    );
    tf.apply();
    let target = namespace(&tf, &name, "target_namespace");
    let uid = || target.get("networkpolicy", "egress")["metadata"]["uid"].clone();
    let added = uid();

    tf.file("terraform.tfstate", saved);
    let local = namespace(&tf, &name, "namespace");
    local.delete("service", &local.names("service")[0]);
    tf.apply();
    assert_eq!(uid(), added);
    tf.assert_empty_plan();
    tf.destroy();
}
