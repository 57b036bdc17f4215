//! From one line of configuration, through updates, to nothing.

use serde_json::{Value, json};
use testbed::{Access, Cli, Namespace, SINGLE_NODE_CLASS};

use super::{ADDRESS, configure, namespace, pod_template};
use crate::{offline, terraform, tofu};

/// The identities of what must outlive every update.
fn keepsakes(service: &Access, target: &Access) -> [Value; 3] {
    let stem = service.namespace_name().replace("cm-ns-", "cm-");
    [
        service.get("pvc", &format!("{stem}-data"))["metadata"]["uid"].clone(),
        target.get("namespace", target.namespace_name())["metadata"]["uid"].clone(),
        service.get("secret", &format!("{stem}-creds"))["data"]["etcd.password"].clone(),
    ]
}

#[test]
fn updates_keep_the_claim_the_instances_and_the_password() {
    let name = Namespace::reserve("ctf");
    let tf = tofu(&name);
    configure(&tf, "");
    tf.apply();
    tf.assert_empty_plan();
    assert_eq!(
        tf.attributes(ADDRESS)["endpoint"],
        format!("cm-{name}.cm-ns-{name}:8080")
    );
    let (service, target) = (
        namespace(&tf, &name, "namespace"),
        namespace(&tf, &name, "target_namespace"),
    );
    let kept = keepsakes(&service, &target);

    let upgraded = |password: &str, etcd: u8| {
        tf.set_sensitive("password", password);
        configure(
            &tf,
            &format!(
                r#"
            tag = "1.0"
            replicas = 2
            etcd_replicas = {etcd}
            janitor_mode = "ticker"
            oci_username = "robot"
            oci_password = var.password
        "#
            ),
        );
        tf.apply().assert_lacks(password);
        pod_template(&service, "chall-manager")
    };
    let first = upgraded("first-password", 1);
    assert!(service.list("cronjob").is_empty());
    let second = upgraded("second-password", 1);
    assert_eq!(first["spec"], second["spec"]);
    assert_ne!(
        first["metadata"]["annotations"],
        second["metadata"]["annotations"]
    );
    upgraded("second-password", 3);
    assert_eq!(service.names("statefulset"), [format!("cm-{name}-etcd3")]);

    target.delete("networkpolicy", "deny-all");
    service.delete("secret", &format!("cm-{name}-creds"));
    let plan = tf.plan();
    plan.assert_contains("deny-all");
    plan.apply();
    tf.assert_empty_plan();
    assert!(target.exists("networkpolicy", "deny-all"));
    assert_eq!(keepsakes(&service, &target), kept);

    configure(&tf, r#"pvc_storage_size = "1Gi""#);
    assert_eq!(tf.plan().actions(ADDRESS), ["delete", "create"]);
    tf.destroy();
    assert!(
        !name.exists("namespace", target.namespace_name())
            && !name.exists("namespace", service.namespace_name())
    );
}

#[test]
fn a_failed_create_is_resumed_and_an_installation_can_be_imported() {
    let name = Namespace::reserve("again");
    let tf = terraform(&name);
    let storage = format!(
        "pvc_storage_class = \"{SINGLE_NODE_CLASS}\"\npvc_access_modes = [\"ReadWriteOnce\"]"
    );
    configure(
        &tf,
        &format!("{storage}\ntimeout = 8\nromeo_claim_name = \"absent\""),
    );
    tf.apply_error();
    let (service, target) = (
        name.within(&format!("cm-ns-{name}")),
        name.within(&format!("cm-target-{name}")),
    );
    let kept = keepsakes(&service, &target);
    configure(&tf, &storage);
    tf.apply();

    // The import gives the Deployment a new owner's token, which must restart no pod.
    let before = pod_template(&service, "chall-manager");
    tf.run(&["state", "rm", ADDRESS]).assert_success();
    tf.import(ADDRESS, name.name());
    assert!(!tf.apply().contains("did not finish"));
    tf.assert_empty_plan();
    assert_eq!(
        (
            keepsakes(&service, &target),
            pod_template(&service, "chall-manager")
        ),
        (kept, before)
    );
    assert_eq!(tf.attributes(ADDRESS)["exposed_port"], json!(null));
    tf.destroy();
}

#[test]
fn a_class_without_shared_access_is_explained_before_the_timeout() {
    let name = Namespace::reserve("rwx");
    let tf = tofu(&name);
    configure(
        &tf,
        &format!("pvc_storage_class = \"{SINGLE_NODE_CLASS}\"\ntimeout = 86400"),
    );
    tf.apply_error()
        .assert_contains("Volume capabilities not supported")
        .assert_contains(r#"pvc_access_modes = ["ReadWriteOnce"]"#);

    // The remedy works, though the claim that never bound is still there.
    configure(
        &tf,
        &format!(
            "pvc_storage_class = \"{SINGLE_NODE_CLASS}\"\npvc_access_modes = [\"ReadWriteOnce\"]"
        ),
    );
    tf.apply();
    tf.destroy();
}

#[test]
fn naming_the_class_that_the_claim_has_and_leaving_it_out_again_keeps_the_claim() {
    let name = Namespace::reserve("class");
    let tf = tofu(&name);
    configure(&tf, "");
    tf.apply();
    let (service, target) = (
        namespace(&tf, &name, "namespace"),
        namespace(&tf, &name, "target_namespace"),
    );
    let kept = keepsakes(&service, &target);
    let class = &service.list("pvc")[0]["spec"]["storageClassName"];

    for arguments in [format!("pvc_storage_class = {class}"), String::new()] {
        configure(&tf, &arguments);
        tf.apply();
        tf.assert_empty_plan();
        assert_eq!(keepsakes(&service, &target), kept);
    }
    configure(&tf, &format!("pvc_storage_class = \"{SINGLE_NODE_CLASS}\""));
    assert_eq!(tf.plan().actions(ADDRESS), ["delete", "create"]);
    tf.destroy();
}

#[test]
fn the_service_keeps_running_until_its_etcd_is_ready() {
    let name = Namespace::reserve("locks");
    let tf = tofu(&name);
    configure(&tf, "");
    tf.apply();
    let service = namespace(&tf, &name, "namespace");
    let uid = || service.list("deployment")[0]["metadata"]["uid"].clone();
    let before = uid();

    configure(
        &tf,
        "etcd_replicas = 1\netcd_storage_class = \"absent\"\nwait = false\ntimeout = 5",
    );
    tf.apply_error().assert_contains("has not been touched");
    assert_eq!(uid(), before);

    configure(&tf, "etcd_replicas = 3");
    tf.apply();
    assert_ne!(uid(), before);
    assert_eq!(service.names("statefulset"), [format!("cm-{name}-etcd3")]);
    tf.assert_empty_plan();
    tf.destroy();
}

#[test]
fn a_kubeconfig_that_names_a_local_file_fails_the_plan() {
    let name = Namespace::reserve("files");
    let tf = tofu(&name);
    tf.file("ca.pem", name.ca_pem());
    let mut kubeconfig = go_yaml::parse(name.kubeconfig_text()).unwrap();
    kubeconfig["clusters"][0]["cluster"] =
        json!({ "server": name.host(), "certificate-authority": tf.path().join("ca.pem") });
    tf.set_sensitive("remote", kubeconfig.to_string());
    configure(&tf, "kubeconfig = var.remote");
    tf.plan_error().assert_contains("--flatten");
}

#[test]
fn bad_input_fails_the_plan_at_its_line() {
    let tf = offline(Cli::Tofu);
    tf.set("namespace", "ctf");
    configure(
        &tf,
        "janitor_cron = \"61 * * * *\"\npvc_storage_size = \"2GB\"\ntag = \"v1@sha256:0\"",
    );
    tf.plan_error()
        .assert_contains("3: janitor_cron")
        .assert_contains("4: pvc_storage_size")
        .assert_contains("5: tag");
    configure(
        &tf,
        "replicas = 2\noci_username = \"robot\"\ncm_to_api_server_template = \"{{ nonesuch }}\"",
    );
    tf.plan_error()
        .assert_contains("3: replicas")
        .assert_contains("4: oci_username")
        .assert_contains("\"nonesuch\" not defined");
}
