//! What the pods of a full installation may do.

use serde_json::json;
use testbed::{Access, Cluster, Namespace};

use super::network::{Endpoint, assert_connections};
use super::{ADDRESS, configure, etcd, namespace, pod_template, pod_templates};
use crate::tofu;

#[test]
fn a_full_installation_is_confined() {
    let name = Namespace::reserve("full");
    let tf = tofu(&name);
    configure(
        &tf,
        r#"
        replicas = 2
        etcd_replicas = 3
        api_server_policy = "network_policy"
        egress_cidrs = ["10.20.0.5/32"]
        target_egress_cidrs = ["10.30.0.0/24", "2001:db8:30::/48"]
    "#,
    );
    tf.apply().assert_lacks("PodSecurity");
    tf.assert_empty_plan();
    let (service, target) = (
        namespace(&tf, &name, "namespace"),
        namespace(&tf, &name, "target_namespace"),
    );

    assert_pod_security(&service, &target);
    assert_rights(&service, &target);
    assert_paths(&service, &target);
    etcd::assert_needs_password(
        &service,
        tf.attributes(ADDRESS)["etcd_password"].as_str().unwrap(),
    );
    tf.destroy();
}

fn assert_pod_security(service: &Access, target: &Access) {
    let admit = |namespace: &Access, spec| {
        let path = format!(
            "/api/v1/namespaces/{}/pods?dryRun=All",
            namespace.namespace_name()
        );
        namespace.request(
            "POST",
            &path,
            Some(json!({ "metadata": { "name": "trial" }, "spec": spec })),
        )
    };
    // The pods that are running were admitted. The janitor's has yet to be scheduled.
    assert_eq!(pod_templates(service).len(), 3);
    for (program, count) in [("chall-manager", 2), ("etcd", 3)] {
        assert_eq!(
            service
                .select("pod", &format!("app.kubernetes.io/name={program}"))
                .len(),
            count
        );
    }
    let (code, answer) = admit(
        service,
        pod_template(service, "chall-manager-janitor")["spec"].clone(),
    );
    assert_eq!(code, 201, "{answer}");
    for namespace in [service, target] {
        let (_, answer) = admit(
            namespace,
            json!({ "hostNetwork": true, "containers": [{ "name": "a", "image": "a" }] }),
        );
        assert!(
            answer["message"]
                .as_str()
                .unwrap()
                .contains("baseline:latest"),
            "{answer}"
        );
    }
}

fn assert_rights(service: &Access, target: &Access) {
    let pod = pod_template(service, "chall-manager");
    let account = service.service_account(pod["spec"]["serviceAccountName"].as_str().unwrap());
    let inside = account.within(target.namespace_name());
    for (group, resources) in [
        (
            "",
            "configmaps endpoints persistentvolumeclaims pods resourcequotas secrets services",
        ),
        ("apps", "deployments replicasets statefulsets"),
        ("batch", "cronjobs jobs"),
        ("networking.k8s.io", "ingresses networkpolicies"),
    ] {
        for resource in resources.split(' ') {
            for verb in [
                "create", "delete", "get", "list", "patch", "update", "watch",
            ] {
                assert!(inside.can(verb, group, resource), "{verb} {resource}");
            }
            for elsewhere in [service.namespace_name(), "default", "kube-system"] {
                assert!(
                    !account.within(elsewhere).can("get", group, resource),
                    "{resource} in {elsewhere}"
                );
            }
        }
    }
    assert!(inside.can("watch", "events.k8s.io", "events"));
    for (verb, group, resource) in [
        ("create", "events.k8s.io", "events"),
        ("create", "rbac.authorization.k8s.io", "rolebindings"),
        ("create", "", "serviceaccounts"),
        ("create", "apps", "daemonsets"),
        ("patch", "", "namespaces"),
        ("list", "", "nodes"),
    ] {
        assert!(!inside.can(verb, group, resource), "{verb} {resource}");
    }
}

fn assert_paths(home: &Access, target: &Access) {
    let [service, janitor, etcd] = &["chall-manager", "chall-manager-janitor", "etcd"]
        .map(|name| Endpoint::program(home, name));
    let challenge = &Endpoint::pod(target.namespace_name(), json!({}));
    let janitor_labels = pod_template(home, "chall-manager-janitor")["metadata"]["labels"].clone();
    let lookalike = &Endpoint::pod(target.namespace_name(), janitor_labels);
    let (dns, host) = (&Endpoint::dns(), Endpoint::host);
    #[rustfmt::skip]
    assert_connections(
        &[home, target],
        &[
            ("janitor to service", janitor, service, "TCP/8080", true),
            ("janitor to DNS", janitor, dns, "UDP/53", true),
            ("janitor to etcd", janitor, etcd, "TCP/2379", false),
            ("service to etcd", service, etcd, "TCP/2379", true),
            ("service to etcd's peer port", service, etcd, "TCP/2380", false),
            ("service to DNS", service, dns, "UDP/53", true),
            ("service to DNS", service, dns, "TCP/53", true),
            ("service to a public registry", service, &host("203.0.113.5"), "TCP/443", true),
            ("service to the listed registry", service, &host("10.20.0.5"), "TCP/5000", true),
            ("service to another private host", service, &host("10.20.0.6"), "TCP/5000", false),
            ("service to the API server", service, &host("172.18.0.2"), "TCP/6443", true),
            ("service to a managed API server", service, &host("10.0.1.7"), "TCP/443", true),
            ("service to instance metadata", service, &host("169.254.169.254"), "TCP/80", false),
            ("etcd to etcd", etcd, etcd, "TCP/2380", true),
            ("etcd to DNS", etcd, dns, "UDP/53", true),
            ("the internet to the service", &host("203.0.113.5"), service, "TCP/8080", false),
            ("challenge to DNS", challenge, dns, "UDP/53", true),
            ("challenge to the internet", challenge, &host("203.0.113.5"), "TCP/443", true),
            ("challenge to a node's public IPv6 address", challenge, &host("2001:db8::5"), "TCP/10250", false),
            ("challenge to the listed IPv6 range", challenge, &host("2001:db8:30::4"), "TCP/443", true),
            ("service to an IPv6 registry", service, &host("2001:db8::5"), "TCP/443", true),
            ("challenge to the listed range", challenge, &host("10.30.0.4"), "TCP/5432", true),
            ("challenge to service", challenge, service, "TCP/8080", false),
            ("challenge with the janitor's labels to service", lookalike, service, "TCP/8080", false),
            ("challenge to etcd", challenge, etcd, "TCP/2379", false),
            ("challenge to challenge", challenge, challenge, "TCP/80", false),
            ("challenge to 10/8", challenge, &host("10.20.0.5"), "TCP/5000", false),
            ("challenge to 172.16/12", challenge, &host("172.18.0.2"), "TCP/6443", false),
            ("challenge to 192.168/16", challenge, &host("192.168.1.1"), "TCP/80", false),
            ("challenge to 100.64/10", challenge, &host("100.100.100.200"), "TCP/80", false),
            ("challenge to instance metadata", challenge, &host("169.254.169.254"), "TCP/80", false),
            ("challenge to IPv6 instance metadata", challenge, &host("fd00:ec2::254"), "TCP/80", false),
        ],
    );
}

#[test]
fn a_supplied_namespace_is_shared_and_never_deleted() {
    let ns = Namespace::new("shared");
    ns.apply(
        json!({ "apiVersion": "v1", "kind": "ServiceAccount", "metadata": { "name": "mine" } }),
    );
    let tf = tofu(&ns);
    configure(
        &tf,
        r#"
        namespace = var.namespace
        service_account = "mine"
        expose = true
        expose_cidrs = ["198.51.100.0/24"]
        otel = { endpoint = "collector.monitoring:4317" }
        cm_to_api_server_template = <<-YAML
          apiVersion: networking.k8s.io/v1
          kind: NetworkPolicy
          metadata:
            name: api-{{ .Stack | trunc 6 }}
            namespace: {{ .Namespace }}
          spec:
            podSelector:
              matchLabels:
              {{- range $k, $v := .PodLabels }}
                {{ $k }}: {{ $v }}
              {{- end }}
            policyTypes: [Egress]
            egress: [{to: [{ipBlock: {cidr: 10.0.0.1/32}}]}]
        YAML
    "#,
    );
    tf.apply();
    tf.assert_empty_plan();
    let target = namespace(&tf, &ns, "target_namespace");
    assert!(target.list("role").is_empty() && ns.exists("networkpolicy", "api-shared"));
    let exposed = ns.get("service", &format!("cm-{ns}-exposed"));
    assert_eq!(
        tf.attributes(ADDRESS)["exposed_port"],
        exposed["spec"]["ports"][0]["nodePort"]
    );

    let (service, host) = (&Endpoint::program(&ns, "chall-manager"), Endpoint::host);
    let neighbour = &Endpoint::pod(ns.name(), json!({ "app": "ctfd" }));
    #[rustfmt::skip]
    assert_connections(
        &[&ns],
        &[
            ("service to DNS", service, &Endpoint::dns(), "UDP/53", true),
            ("service to a registry", service, &host("203.0.113.5"), "TCP/443", true),
            ("service to the collector", service, &Endpoint::pod("monitoring", json!({})), "TCP/4317", true),
            ("service to the template's address", service, &host("10.0.0.1"), "TCP/443", true),
            ("service to another API server", service, &host("10.0.0.2"), "TCP/443", false),
            ("a listed source to the service", &host("198.51.100.9"), service, "TCP/8080", true),
            ("another source to the service", &host("203.0.113.5"), service, "TCP/8080", false),
            ("a neighbour to its database", neighbour, &host("10.9.9.9"), "TCP/5432", true),
            ("a neighbour to the service", neighbour, service, "TCP/8080", false),
        ],
    );

    tf.destroy();
    let left = Cluster::shared().get("namespace", ns.name());
    assert_eq!(left["status"]["phase"], "Active");
    assert!(
        left["metadata"]["labels"]
            .get("pod-security.kubernetes.io/enforce")
            .is_none()
    );
    assert!(ns.exists("serviceaccount", "mine") && ns.list("networkpolicy").is_empty());
}
