use protocol::{Object, Report};
use serde_json::{Value, json};

use super::{Access, ChallManager, Facts, changes, checks, claim};
use crate::kinds::object_set::Component;
use crate::validated::tests::assert_refused;

/// The variables that Chall-Manager v0.6.6 reads: the flags of `cmd/chall-manager/main.go`, and
/// those of its SDK, of Pulumi and its Kubernetes provider, and of Go.
const SERVICE_READS: &str = "PORT SWAGGER DIR CACHE LOG_LEVEL ETCD_ENDPOINT ETCD_USERNAME ETCD_PASSWORD OCI_INSECURE \
                             OCI_USERNAME OCI_PASSWORD KUBERNETES_TARGET_NAMESPACE KUBECONFIG GOCOVERDIR \
                             HOME USER GOPATH PULUMI_BACKEND_URL";
/// The same for `cmd/chall-manager-janitor/main.go`.
const JANITOR_READS: &str = "URL LOG_LEVEL TICKER GOCOVERDIR";

fn named(mut arguments: Value) -> Value {
    arguments["name"] = "ctf".into();
    arguments
}

fn installation(arguments: Value) -> ChallManager {
    ChallManager::from_json(named(arguments)).unwrap()
}

fn objects(arguments: Value) -> Vec<kube_ops::Object> {
    let facts = Facts {
        etcd_password: "generated-password".into(),
        has_sleep_action: true,
        ..Facts::default()
    };
    installation(arguments).objects(&facts).unwrap()
}

fn container(objects: &[kube_ops::Object], workload: &str) -> Value {
    let runs_pods = |object: &&kube_ops::Object| {
        object.name() == workload && object.value()["spec"].get("template").is_some()
    };
    objects.iter().find(runs_pods).unwrap().value()["spec"]["template"]["spec"]["containers"][0]
        .clone()
}

fn variables(container: &Value) -> Value {
    let listed = container["env"].as_array().unwrap();
    let by_name: Value = listed
        .iter()
        .map(|variable| {
            (
                variable["name"].as_str().unwrap(),
                variable["value"].clone(),
            )
        })
        .collect();
    assert_eq!(
        by_name.as_object().unwrap().len(),
        listed.len(),
        "a variable is set twice"
    );
    by_name
}

fn kubeconfig(server: &str, token: &str) -> String {
    let config = json!({
        "current-context": "it",
        "contexts": [{ "name": "it", "context": { "cluster": "it", "user": "it" } }],
        "clusters": [{ "name": "it", "cluster": { "server": server } }],
        "users": [{ "name": "it", "user": { "token": token } }],
    });
    config.to_string()
}

#[test]
fn each_program_gets_only_variables_that_it_reads() {
    let objects = objects(json!({
        "etcd_replicas": 0,
        "janitor_mode": "ticker",
        "romeo_claim_name": "coverage",
        "kubeconfig": kubeconfig("http://127.0.0.1:1", "remote-token"),
        "oci_insecure": true,
        "oci_username": "robot",
        "oci_password": "registry-password",
        "secret_envs": { "CACHE": "secret-variable" },
        "otel": { "endpoint": "collector:4317", "insecure": true },
    }));
    for (workload, reads, traced) in [
        ("cm-ctf", SERVICE_READS, "ctf-chall-manager"),
        ("cm-ctf-janitor", JANITOR_READS, "ctf-chall-manager-janitor"),
    ] {
        let variables = variables(&container(&objects, workload));
        let mut expected: Vec<_> = reads.split_whitespace().collect();
        expected.sort_unstable();
        assert!(
            variables
                .as_object()
                .unwrap()
                .keys()
                .filter(|name| !name.starts_with("OTEL_"))
                .eq(expected),
            "{variables}"
        );
        assert_eq!(variables["OTEL_SERVICE_NAME"], traced);
        assert_eq!(
            variables["OTEL_EXPORTER_OTLP_ENDPOINT"],
            "dns://collector:4317"
        );
    }
    let service = container(&objects, "cm-ctf");
    assert_eq!(
        service["readinessProbe"]["httpGet"],
        json!({ "path": "/healthcheck", "port": 8080 })
    );
    assert_eq!(
        variables(&service)["ETCD_ENDPOINT"],
        "cm-ctf-etcd1.cm-ns-ctf.svc:2379"
    );
    assert!(
        container(&objects, "cm-ctf-etcd1")["args"]
            .to_string()
            .contains("tracing-address=collector:4317")
    );

    let public: String = objects
        .iter()
        .filter(|object| object.kind() != "Secret")
        .map(|object| object.value().to_string())
        .collect();
    for secret in [
        "generated-password",
        "registry-password",
        "remote-token",
        "secret-variable",
    ] {
        assert!(!public.contains(secret), "{secret}");
    }
}

#[test]
fn given_variables_are_literal_and_win() {
    let objects = objects(json!({ "envs": { "LOG_LEVEL": "debug", "PRICE": "$(DIR) $$" } }));
    let variables = variables(&container(&objects, "cm-ctf"));
    assert_eq!(
        (&variables["LOG_LEVEL"], &variables["PRICE"]),
        (&json!("debug"), &json!("$$(DIR) $$$$"))
    );
}

#[test]
fn an_empty_value_counts_as_unset() {
    let empty = json!({
        "tag": "", "registry": "", "namespace": "", "janitor_mode": "", "janitor_cron": "", "pvc_access_modes": [],
        "pvc_storage_size": "", "romeo_claim_name": "", "kubeconfig": "", "service_account": "", "replicas": 0,
    });
    assert_eq!(objects(empty), objects(json!({})));
}

#[test]
fn the_registry_stands_before_every_image() {
    let objects = objects(json!({ "registry": "mirror.example.com/ctf/", "etcd_replicas": 1 }));
    let text: String = objects
        .iter()
        .map(|object| object.value().to_string())
        .collect();
    assert_eq!(text.matches(r#""image":"#).count(), 5);
    assert_eq!(
        text.matches(r#""image":"mirror.example.com/ctf/c"#).count(),
        5
    );
}

#[test]
fn bad_input_is_refused_on_its_attribute() {
    for (arguments, path, words) in [
        (
            json!({ "janitor_mode": "daily" }),
            "janitor_mode",
            "`ticker`",
        ),
        (
            json!({ "janitor_ticker": "1d" }),
            "janitor_ticker",
            "duration",
        ),
        (
            json!({ "registry": "https://example.com" }),
            "registry",
            "no scheme",
        ),
        (json!({ "log_level": "" }), "log_level", "`info`"),
        (
            json!({ "otel": { "endpoint": "https://collector" } }),
            "otel.endpoint",
            "port",
        ),
        (
            json!({ "envs": { "PORT": "1" } }),
            r#"envs["PORT"]"#,
            "cannot be changed",
        ),
        (
            json!({ "expose_cidrs": ["10.0.0.1"] }),
            "expose_cidrs[0]",
            "CIDR",
        ),
    ] {
        assert_refused::<ChallManager>(named(arguments), path, words);
    }
    for (arguments, path) in [
        (json!({ "replicas": 2 }), "replicas"),
        (json!({ "oci_password": "p" }), "oci_password"),
        (json!({ "service_account": "mine" }), "service_account"),
        (
            json!({ "requests": { "cpu": "2" }, "limits": { "cpu": "1" } }),
            r#"limits["cpu"]"#,
        ),
        (
            json!({ "janitor_requests": { "mem": "1Gi" } }),
            r#"janitor_requests["mem"]"#,
        ),
        (json!({ "pvc_storage_size": "0" }), "pvc_storage_size"),
        (
            json!({ "envs": { "A": "" }, "secret_envs": { "A": "" } }),
            r#"envs["A"]"#,
        ),
        (
            json!({ "cm_to_api_server_template": "kind: {{ .Stack }}" }),
            "cm_to_api_server_template",
        ),
        (json!({ "kubeconfig": "clusters: 3" }), "kubeconfig"),
    ] {
        let report = Report::default();
        checks::check(&installation(arguments).into(), &report);
        let paths: Vec<_> = report
            .diagnostics()
            .into_iter()
            .map(|problem| problem.path.unwrap().to_string())
            .collect();
        assert_eq!(paths, [path]);
    }
}

#[test]
fn only_what_the_claim_or_the_instances_cannot_survive_is_a_replacement() {
    let causes = |old: Value, new: Value| -> Vec<String> {
        changes::replacements(
            &installation(new).into(),
            &installation(old),
            &Access::default(),
        )
        .unwrap()
        .iter()
        .map(ToString::to_string)
        .collect()
    };
    let remote = |server, token| json!({ "kubeconfig": kubeconfig(server, token) });
    let harmless = json!({ "tag": "v1", "etcd_replicas": 3, "pvc_storage_size": "3Gi", "pvc_access_modes": [], "namespace": "" });
    assert!(causes(json!({}), harmless).is_empty());
    assert!(
        causes(
            remote("http://127.0.0.1:1", "old"),
            remote("http://127.0.0.1:1/", "new")
        )
        .is_empty()
    );
    assert_eq!(
        causes(
            remote("http://127.0.0.1:1", "a"),
            remote("http://127.0.0.1:2", "a")
        ),
        ["kubeconfig"]
    );
    assert_eq!(
        causes(json!({}), json!({ "namespace": "cm-ns-ctf" })),
        ["namespace"]
    );
    assert_eq!(
        causes(json!({}), json!({ "pvc_storage_size": "2G" })),
        ["pvc_storage_size"]
    );
    assert_eq!(
        causes(json!({}), json!({ "pvc_access_modes": ["ReadWriteOnce"] })),
        ["pvc_access_modes"]
    );

    let moved = |size: u8| {
        installation(json!({ "etcd_replicas": size, "etcd_storage_class": "fast" })).into()
    };
    let running = installation(json!({ "etcd_replicas": 3 }));
    assert!(
        changes::check_etcd_storage(&moved(3), &running).is_err()
            && changes::check_etcd_storage(&moved(5), &running).is_ok()
    );
}

#[test]
fn the_claim_as_it_is_decides_what_replaces_it() {
    let claim = Access {
        claim_storage_class: Some("standard".into()),
        claim_size: Some("10Gi".into()),
        ..Access::default()
    };
    let replaces = |old: Value, new: Value| {
        !changes::replacements(&installation(new).into(), &installation(old), &claim)
            .unwrap()
            .is_empty()
    };
    let (class, size) = (
        |name| json!({ "pvc_storage_class": name }),
        |size| json!({ "pvc_storage_size": size }),
    );
    assert!(!replaces(json!({}), class("standard")) && !replaces(class("standard"), json!({})));
    assert!(replaces(json!({}), class("fast")));
    assert!(!replaces(size("5Gi"), size("3Gi")));
    assert!(replaces(size("10Gi"), size("3Gi")));
}

#[test]
fn every_pod_is_unprivileged_unless_root_is_asked_for_and_etcd_has_requests() {
    let pod = |arguments, kind: &str| {
        let objects = objects(arguments);
        objects
            .iter()
            .find(|object| object.kind() == kind)
            .unwrap()
            .value()["spec"]["template"]["spec"]
            .clone()
    };
    let service = pod(json!({}), "Deployment");
    assert_eq!(service["securityContext"]["runAsUser"], 65532);
    assert_eq!(
        service["containers"][0]["securityContext"].get("runAsUser"),
        None
    );
    let root = pod(json!({ "run_as_root": true }), "Deployment");
    assert_eq!(root["containers"][0]["securityContext"]["runAsUser"], 0);
    assert_eq!(variables(&root["containers"][0]).get("HOME"), None);

    let etcd = pod(json!({ "etcd_replicas": 1 }), "StatefulSet");
    assert_eq!(
        etcd["containers"][0]["resources"]["requests"],
        json!({ "cpu": "100m", "memory": "256Mi" })
    );
    assert_eq!(
        etcd["containers"][1]["resources"]["requests"]["memory"],
        "16Mi"
    );
}

#[test]
fn risky_choices_draw_a_warning() {
    let warnings = |arguments| changes::cautions(&installation(arguments).into()).len();
    assert_eq!(
        warnings(
            json!({ "expose": true, "replicas": 2, "etcd_replicas": 2, "pvc_access_modes": ["ReadWriteOnce"] })
        ),
        3
    );
    assert_eq!(
        warnings(
            json!({ "expose": true, "expose_cidrs": ["192.0.2.0/24"], "replicas": 2, "etcd_replicas": 3 })
        ),
        0
    );
}

#[test]
fn another_etcd_size_shares_no_member_and_no_client_with_the_last() {
    let spec = |size: Option<u8>, kind: &str| {
        let objects = objects(json!({ "etcd_replicas": size }));
        let found = objects.iter().find(|object| object.kind() == kind);
        found.unwrap().value()["spec"].clone()
    };
    let (three, five) = (spec(Some(3), "StatefulSet"), spec(Some(5), "StatefulSet"));
    assert_ne!(three["serviceName"], five["serviceName"]);
    assert_ne!(three["selector"], five["selector"]);
    // A selector cannot change, so the old pods are gone before the new ones start.
    let selector = |size| spec(size, "Deployment")["selector"].clone();
    for (old, new) in [(None, Some(1)), (Some(1), Some(3)), (Some(3), Some(5))] {
        assert_ne!(selector(old), selector(new));
    }
}

#[test]
fn only_a_refusal_of_the_access_mode_ends_the_wait() {
    for (message, ends) in [
        ("desc = Volume capabilities not supported", true),
        ("desc = VolumeCapabilities is invalid", true),
        ("Only support ReadWriteOnce access mode", true),
        ("code = DeadlineExceeded", false),
        ("storageclass.storage.k8s.io \"late\" not found", false),
    ] {
        let event = json!({ "reason": "ProvisioningFailed", "message": message });
        assert_eq!(
            claim::access_mode_refusal(&event).is_some(),
            ends,
            "{message}"
        );
    }
}

#[test]
fn a_cluster_without_a_default_class_is_not_blamed_on_the_access_mode() {
    let advice = |spec| {
        installation(json!({}))
            .advice_on_unbound(&json!({ "spec": spec }))
            .unwrap()
    };
    assert!(advice(json!({})).contains("no default storage class"));
    assert!(advice(json!({ "storageClassName": "gp3" })).contains("ReadWriteMany"));
}
