use serde_json::{Value, json};
use testbed::{Chart, Namespace, Program, Repository, SINGLE_NODE_CLASS, image, run, wait_until};

use crate::{is_ready, pod};

const WORKLOADS: &str = r"
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: database}
spec:
  replicas: 2
  selector: {matchLabels: {app: database}}
  template:
    metadata: {labels: {app: database}}
    spec:
      initContainers: [{name: prepare, image: {{ .Values.image }} }]
      containers: [{name: app, image: {{ .Values.image }} }]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: app, image: {{ .Values.image }} }]}
---
apiVersion: v1
kind: Service
metadata: {name: public}
spec: {type: LoadBalancer, ports: [{port: 80}]}
";

fn waits_for(reason: &str) -> impl Fn(&Value) -> bool {
    move |pod| pod["status"]["containerStatuses"][0]["state"]["waiting"]["reason"] == reason
}

fn await_event(ns: &Namespace, name: &str, reason: &str) {
    wait_until(reason, || {
        let about = |event: &Value| event["involvedObject"]["name"] == name;
        ns.list("events")
            .iter()
            .any(|event| about(event) && event["reason"] == reason)
    });
}

#[test]
fn helm_can_wait_for_every_kind_of_workload() {
    let ns = Namespace::new("workloads");
    let chart = Chart::web().template("workloads.yaml", WORKLOADS).hook(
        "migrate",
        "pre-install",
        image::READY,
    );
    let repository = Repository::serve(&[chart]);

    ns.helm(&[
        "install",
        "web",
        "web",
        "--repo",
        &repository.url(),
        "--wait",
    ]);
    assert_eq!(repository.requests(), ["/index.yaml", "/web-1.0.0.tgz"]);
    assert_eq!(ns.get("sts", "database")["status"]["readyReplicas"], 2);
    assert_eq!(ns.get("daemonset", "agent")["status"]["numberReady"], 1);
    assert_eq!(ns.get("job", "web-migrate")["status"]["succeeded"], 1);
    ns.wait_for("service", "public", |service| {
        service["status"]["loadBalancer"]["ingress"].is_array()
    });

    ns.helm3(&["uninstall", "web"]);
    ns.wait_until_gone("pod", "database-0");
    let volume = ns.get("pvc", "data-database-0")["spec"]["volumeName"].clone();
    ns.delete("pvc", "data-database-0");
    ns.wait_until_gone("pv", volume.as_str().unwrap());
}

#[test]
fn pods_fail_as_their_images_say() {
    let ns = Namespace::new("failures");
    ns.apply(pod("unpullable", image::UNPULLABLE));
    ns.apply(pod("crashing", image::CRASHING));
    ns.apply(pod("unready", image::NEVER_READY));
    ns.apply(pod("homeless", image::UNSCHEDULABLE));

    ns.wait_for("pod", "unpullable", waits_for("ImagePullBackOff"));
    ns.wait_for("pod", "crashing", waits_for("CrashLoopBackOff"));
    ns.kubectl(&["logs", "crashing", "--previous"])
        .assert_contains(image::CRASH_LOG);
    await_event(&ns, "unready", "Unhealthy");
    await_event(&ns, "homeless", "FailedScheduling");
    assert!(!ns.list("pods").iter().any(is_ready));
}

#[test]
fn each_container_follows_its_own_image_and_they_are_listed_by_name() {
    let ns = Namespace::new("several");
    let mut several = pod("several", image::READY);
    several["spec"]["containers"] = json!([{"name": "server", "image": image::CRASHING}, {"name": "exporter", "image": image::UNPULLABLE}]);
    ns.apply(several);

    ns.wait_for("pod", "several", waits_for("ImagePullBackOff"));
    await_event(&ns, "several", "Pulling");
    ns.wait_for("pod", "several", |pod| {
        let server = &pod["status"]["containerStatuses"][1];
        server["name"] == "server" && server["restartCount"].as_i64() > Some(0)
    });
}

#[test]
fn a_working_job_is_ready_and_a_deleted_pod_runs_on() {
    let ns = Namespace::new("running");
    let mut job = pod("job", image::NEVER_READY);
    job["spec"]["restartPolicy"] = json!("Never");
    ns.apply(job);
    ns.wait_for("pod", "job", is_ready);

    ns.apply(pod("stubborn", &image::stubborn(2)));
    ns.wait_for("pod", "stubborn", is_ready);
    let deleted = std::time::Instant::now();
    ns.delete("pod", "stubborn");
    ns.wait_until_gone("pod", "stubborn");
    assert!(deleted.elapsed().as_secs() >= 2);
}

#[test]
fn passing_trouble_passes() {
    let ns = Namespace::new("recovery");
    ns.apply(pod("crashing", &image::crashing_for(1)));
    ns.apply(pod("homeless", &image::unschedulable_for(1)));

    let recovered = ns.wait_for("pod", "crashing", is_ready);
    assert_ne!(
        recovered["status"]["containerStatuses"][0]["restartCount"],
        0
    );
    ns.wait_for("pod", "homeless", is_ready);
}

#[test]
fn a_crashing_hook_fails_its_release() {
    let ns = Namespace::new("hook");
    let folder = testbed::scratch();
    let chart = Chart::new("app")
        .hook("migrate", "pre-install", image::CRASHING)
        .write(&folder);

    let mut install = ns.command(Program::Helm3);
    install.args(["install", "app"]).arg(chart);
    run(install)
        .assert_failure()
        .assert_contains("BackoffLimitExceeded");
}

#[test]
fn block_storage_cannot_be_shared() {
    let ns = Namespace::new("storage");
    ns.apply(json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "shared"},
        "spec": {
            "storageClassName": SINGLE_NODE_CLASS,
            "accessModes": ["ReadWriteMany"],
            "resources": {"requests": {"storage": "1Gi"}},
        },
    }));
    await_event(&ns, "shared", "ProvisioningFailed");
    assert_eq!(ns.get("pvc", "shared")["status"]["phase"], "Pending");
}

#[test]
fn a_confined_user_has_only_its_rules() {
    let ns = Namespace::new("rbac");
    let user = ns.user(json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]));
    assert!(user.list("pods").is_empty());
    assert!(!user.can("list", "", "secrets"));
    assert!(!user.within("default").can("list", "", "pods"));
}
