//! Objects that server-side apply refuses, and that Kubernetes accepts through create and update.

use serde_json::json;
use testbed::{Fault, Moment, Spy};

use crate::fixture::{DEFINITION, Fixture, WIDGET, workload};

#[tokio::test]
async fn repeated_keys_are_created_compared_and_removed() {
    let mut it = Fixture::new("repeats");
    let ports =
        "image: app, ports: [{name: http, containerPort: 80}, {name: https, containerPort: 80}]";
    let container = |it: &Fixture| {
        it.ns.get("deployment", "web")["spec"]["template"]["spec"]["containers"][0].clone()
    };
    it.apply(&[&workload(
        "Deployment",
        "",
        &format!("{ports}, args: [a], env: [{{name: A, value: a}}, {{name: A, value: '$(A):b'}}]"),
    )])
    .await;
    it.assert_no_drift().await;
    it.ns.kubectl(&["label", "deployment/web", "theirs=yes"]);

    let plain = workload("Deployment", "", ports);
    assert!(it.dry_run(&[&plain]).await.refusals.is_empty());
    it.apply(&[&plain]).await;
    assert!(container(&it)["args"].is_null() && container(&it)["env"].is_null());
    assert_eq!(
        it.ns.get("deployment", "web")["metadata"]["labels"]["theirs"],
        "yes"
    );

    let rename = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/ports/0/name", "value": "other"}]);
    it.ns.kubectl(&[
        "patch",
        "deployment/web",
        "--type=json",
        "-p",
        &rename.to_string(),
    ]);
    assert_eq!(
        it.drift().await,
        [
            "Deployment web: spec.template.spec.containers[name=app].ports[containerPort=80,protocol=TCP].name"
        ]
    );
    it.apply(&[&plain]).await;
    it.assert_no_drift().await;

    it.apply(&[&workload(
        "Deployment",
        "",
        "image: app, ports: [{name: one, containerPort: 80}]",
    )])
    .await;
    assert_eq!(
        container(&it)["ports"],
        json!([{"name": "one", "containerPort": 80, "protocol": "TCP"}])
    );
}

#[tokio::test]
async fn an_unknown_field_is_dropped_with_a_warning_only_if_the_rules_say_so() {
    let mut it = Fixture::new("unknown");
    let stray = |image: &str| {
        workload(
            "Deployment",
            "",
            &format!("image: {image}, colour: red, securityContext: {{$patch: replace}}"),
        )
    };
    assert!(it.refusal(&[&stray("one")]).await.contains("colour"));
    it.rules.drops_unknown_fields = true;
    for image in ["one", "two"] {
        it.apply(&[&stray(image)]).await;
        assert!(it.session.take_warnings().concat().contains("colour"));
        assert_eq!(
            it.ns.get("deployment", "web")["spec"]["template"]["spec"]["containers"][0]["image"],
            image
        );
        it.assert_no_drift().await;
    }
}

#[tokio::test]
async fn a_port_that_was_renumbered_by_hand_gives_way_and_an_added_one_stays() {
    let mut it = Fixture::new("renumbered");
    let service = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{name: web, port: 80}]}}";
    it.apply(&[service]).await;
    let edits = json!([{"op": "replace", "path": "/spec/ports/0/port", "value": 81}, {"op": "add", "path": "/spec/ports/-", "value": {"name": "more", "port": 90}}]);
    it.ns.kubectl(&[
        "patch",
        "service/s",
        "--type=json",
        "-p",
        &edits.to_string(),
    ]);
    assert_eq!(it.drift().await.len(), 1);
    it.apply(&[service]).await;
    let ports = it.ns.get("service", "s")["spec"]["ports"].clone();
    assert_eq!(
        [&ports[0]["port"], &ports[1]["port"], &ports[2]],
        [&json!(80), &json!(90), &json!(null)]
    );
    it.assert_no_drift().await;
}

#[tokio::test]
async fn an_injected_bundle_goes_with_its_conversion_webhook() {
    let mut it = Fixture::new("conversion");
    let converting = DEFINITION.replace("  scope:", "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: none, namespace: NS}}}}\n  scope:");
    it.apply(&[&converting]).await;
    let name = format!("widgets.{}.example.com", it.ns);
    let kubeconfig = go_yaml::parse(it.ns.kubeconfig_text()).unwrap();
    let bundle = &kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"];
    it.ns.patch(
        "crd",
        &name,
        json!({"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": bundle}}}}}),
    );
    it.apply(&[DEFINITION]).await;
    assert_eq!(
        it.ns.get("crd", &name)["spec"]["conversion"],
        json!({"strategy": "None"})
    );
}

#[tokio::test]
async fn a_manager_of_a_removed_version_is_no_obstacle() {
    let mut it = Fixture::new("versions");
    let older = format!(
        "{DEFINITION}\n    - {{name: v0, served: true, storage: false, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}"
    );
    it.apply(&[&older, WIDGET]).await;
    let widgets = format!("widgets.v0.{}.example.com", it.ns);
    it.ns.kubectl(&[
        "patch",
        &widgets,
        "w",
        "--type=merge",
        "-p",
        r#"{"spec": {"theirs": 1}}"#,
    ]);
    it.apply(&[DEFINITION, WIDGET]).await;
    while it
        .session
        .discovery()
        .serves(&format!("{}.example.com/v0", it.ns), "Widget")
        .await
        .unwrap()
    {}
    for size in ["size: 2", "other: 3"] {
        it.apply(&[DEFINITION, &WIDGET.replace("size: 1", size)])
            .await;
    }
    assert_eq!(
        it.ns.get(&widgets.replace("v0.", ""), "w")["spec"],
        json!({"theirs": 1, "other": 3})
    );
}

#[tokio::test]
async fn a_field_that_its_crd_gains_a_moment_later_is_not_dropped() {
    let mut it = Fixture::new("late-schema");
    let typed = |field: &str| {
        DEFINITION.replace(
            "x-kubernetes-preserve-unknown-fields: true",
            &format!(
                "properties: {{spec: {{type: object, properties: {{{field}: {{type: integer}}}}}}}}"
            ),
        )
    };
    it.ns
        .apply_yaml(&typed("other").replace("NS", it.ns.name()));
    it.apply(&[&WIDGET.replace("size", "other")]).await;
    let (spy, admin) = (Spy::on(&it.ns), it.ns.within(it.ns.name()));
    let newer = typed("size").replace("NS", it.ns.name());
    spy.at_write(
        2,
        Fault::call(Moment::After, move || admin.apply_yaml(&newer)),
    );
    it.reconnect(&spy.access());
    it.rules.drops_unknown_fields = true;
    it.apply(&[WIDGET]).await;
    assert_eq!(
        it.ns.get(&format!("widgets.{}.example.com", it.ns), "w")["spec"],
        json!({"size": 1})
    );
}
