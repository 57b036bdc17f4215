//! `windlass_project`.

use serde_json::json;
use testbed::{Access, Namespace, Workspace};

use crate::tofu;

const ADDRESS: &str = "windlass_project.it";

fn arn(user: &str) -> String {
    format!("arn:aws:iam::123456789012:user/{user}")
}

fn may(cluster: &Access, user: &str, verb: &str, group: &str, resource: &str) -> bool {
    let action = json!({ "namespace": cluster.namespace_name(), "verb": verb, "group": group, "resource": resource });
    let review = json!({ "spec": { "user": arn(user), "resourceAttributes": action } });
    let (_, answer) = cluster.request(
        "POST",
        "/apis/authorization.k8s.io/v1/subjectaccessreviews",
        Some(review),
    );
    answer["status"]["allowed"].as_bool().unwrap()
}

fn configure(tf: &Workspace, arguments: &str) {
    let (ada, eve) = (arn("ada"), arn("eve"));
    tf.write(format!(
        r#"resource "windlass_project" "it" {{
        name = var.namespace
        admin_user_arns = ["{ada}"]
        edit_user_arns = ["{eve}"]
        {arguments}
    }}"#
    ));
}

#[test]
fn a_project_gives_each_member_their_rights_within_a_quota() {
    let ns = Namespace::reserve("project");
    let tf = tofu(&ns);
    configure(
        &tf,
        &format!(
            r#"
        view_user_arns = ["{}"]
        resources = {{ cpu = 2, limit_memory = "4096Mi" }}
        container_defaults = {{ cpu = 0.1, limit_memory = "128Mi" }}
    "#,
            arn("val")
        ),
    );
    tf.apply();
    tf.assert_empty_plan();
    assert_eq!(
        ns.get("resourcequota", "default")["spec"]["hard"],
        json!({ "requests.cpu": "2", "limits.memory": "4Gi" })
    );
    assert!(may(
        &ns,
        "ada",
        "create",
        "rbac.authorization.k8s.io",
        "rolebindings"
    ));
    assert!(
        may(&ns, "eve", "create", "apps", "deployments")
            && !may(
                &ns,
                "eve",
                "create",
                "rbac.authorization.k8s.io",
                "rolebindings"
            )
    );
    assert!(
        may(&ns, "val", "list", "", "pods")
            && may(&ns, "val", "list", "", "nodes")
            && !may(&ns, "val", "get", "", "secrets")
    );
    assert!(!may(&ns.within("default"), "ada", "list", "", "pods"));

    // The quota would refuse a pod that states no resources, were it not for the defaults.
    ns.wait_for("resourcequota", "default", |quota| {
        quota["status"].get("used").is_some()
    });
    ns.wait_for("serviceaccount", "default", |_| true);
    let pod = json!({ "metadata": { "name": "bare" }, "spec": { "containers": [{ "name": "a", "image": "a" }] } });
    let (_, admitted) = ns.request(
        "POST",
        &format!("/api/v1/namespaces/{ns}/pods?dryRun=All"),
        Some(pod),
    );
    assert_eq!(
        admitted["spec"]["containers"][0]["resources"]["requests"]["cpu"], "100m",
        "{admitted}"
    );

    let intruder =
        json!({ "apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": arn("ian") });
    ns.patch("rolebinding", "admin", json!({ "subjects": [intruder] }));
    configure(&tf, "");
    tf.apply().assert_contains("subjects");
    assert!(!may(&ns, "ian", "list", "", "pods") && !may(&ns, "val", "list", "", "pods"));
    assert!(ns.list("limitrange").is_empty());

    // A binding with no members is as closely watched as the others.
    ns.patch("rolebinding", "view", json!({ "subjects": [intruder] }));
    tf.apply();
    assert!(!may(&ns, "ian", "list", "", "pods"));

    tf.run(&["state", "rm", ADDRESS]).assert_success();
    tf.import(ADDRESS, ns.name());
    assert_eq!(
        tf.attributes(ADDRESS)["edit_user_arns"],
        json!([arn("eve")])
    );
    tf.apply();
    tf.assert_empty_plan();
    tf.destroy();
    assert!(
        !ns.exists("namespace", ns.name())
            && !may(&ns.within("default"), "ada", "list", "", "nodes")
    );
}

#[test]
fn only_another_namespace_replaces_a_project() {
    let ns = Namespace::reserve("renamed");
    let tf = tofu(&ns);
    let configure = |arguments: &str| {
        tf.write(format!(
            "resource \"windlass_project\" \"it\" {{\n{arguments}\n}}"
        ));
    };
    let uid = || ns.get("namespace", ns.name())["metadata"]["uid"].clone();
    configure("name = var.namespace");
    tf.apply();
    let before = uid();

    configure("name = \"${var.namespace}-new\"");
    assert_eq!(tf.plan().actions(ADDRESS), ["delete", "create"]);

    configure("name = \"${var.namespace}-new\"\nnamespace = var.namespace");
    tf.apply();
    assert_eq!(uid(), before);
    assert!(ns.exists("clusterrole", &format!("{ns}-new")) && !ns.exists("clusterrole", ns.name()));

    configure("name = \"${var.namespace}-new\"");
    assert_eq!(tf.plan().actions(ADDRESS), ["delete", "create"]);
    tf.destroy();
}

#[test]
fn a_project_refuses_privileged_pods_unless_it_is_told_otherwise() {
    let ns = Namespace::reserve("baseline");
    let tf = tofu(&ns);
    let admits = |mut spec: serde_json::Value| {
        spec["containers"] = json!([{ "name": "a", "image": "a" }]);
        let pod = json!({ "metadata": { "name": "trial" }, "spec": spec });
        ns.request(
            "POST",
            &format!("/api/v1/namespaces/{ns}/pods?dryRun=All"),
            Some(pod),
        )
        .0 == 201
    };
    configure(&tf, "");
    tf.apply();
    ns.wait_for("serviceaccount", "default", |_| true);
    testbed::wait_until("the quota to admit a plain pod", || admits(json!({})));
    assert!(!admits(json!({ "hostNetwork": true })));

    configure(&tf, r#"pod_security = "privileged""#);
    tf.apply();
    testbed::wait_until("the new level to apply", || {
        admits(json!({ "hostNetwork": true }))
    });
    tf.destroy();
}

#[test]
fn the_plan_says_once_what_mapping_a_role_needs() {
    let ns = Namespace::reserve("role");
    let tf = tofu(&ns);
    configure(&tf, "");
    tf.apply().assert_lacks("assumed-role");
    configure(
        &tf,
        r#"view_user_arns = ["arn:aws:iam::123456789012:role/dev"]"#,
    );
    tf.apply().assert_contains("assumed-role");
    tf.assert_empty_plan().assert_lacks("assumed-role");
    tf.destroy();
}
