//! Chall-Manager's etcd, with three members.

use serde_json::{Value, json};
use testbed::{Access, Namespace, items, text, wait_until};

use crate::{mirror, tofu};

/// Writes a key five times a second, each time on a new connection, and prints what came of it.
const WRITE: &str = r#"
trap exit TERM
post() { path=$1 body=$2; shift 2; curl --silent --show-error --fail-with-body --max-time 10 "$@" --data "$body" "$ETCD_URL/v3/$path" 2>&1; }
while :; do
  answer=$(post auth/authenticate '{"name": "root", "password": "'$ETCD_PASSWORD'"}') &&
    token=$(echo "$answer" | sed 's/.*"token":"//; s/".*//') &&
    answer=$(post kv/put '{"key": "bG9jaw==", "value": "aGVsZA=="}' --header "Authorization: $token") &&
    echo written || echo failed at $(date +%T): $answer
  sleep 0.2
done
"#;

/// A pod that reaches etcd as the service does, through its Service and with its labels.
fn writer(ns: &Access, labels: &Value) -> Value {
    let deployments = ns.list("deployment");
    let mut init = deployments
        .iter()
        .flat_map(|deployment| items(&deployment["spec"]["template"]["spec"]["initContainers"]));
    let mut container = init
        .find(|container| container["name"] == "wait-etcd")
        .unwrap()
        .clone();
    container["command"] = json!(["sh", "-c", WRITE]);
    container["securityContext"]["runAsNonRoot"] = json!(true);
    container["securityContext"]["runAsUser"] = json!(65532);
    container["securityContext"]["seccompProfile"] = json!({"type": "RuntimeDefault"});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "writer", "labels": labels}, "spec": {"containers": [container]}})
}

#[test]
fn etcd_stays_in_reach_during_a_rolling_update() {
    let ns = Namespace::new("ctf");
    let tf = tofu(&ns);
    let configure = |pull_secrets: &str| {
        tf.write(format!(
            r#"resource "windlass_chall_manager" "ctf" {{
              name               = var.namespace
              namespace          = var.namespace
              registry           = {}
              etcd_replicas      = 3
              pvc_access_modes   = ["ReadWriteOnce"]
              janitor_cron       = "0 0 1 1 *"
              image_pull_secrets = {pull_secrets}
            }}"#,
            json!(mirror())
        ));
    };
    configure("[]");
    tf.apply();
    let script = r#"touch "$DIR/stored" "$HOME/cached" && id -u"#;
    let user = ns.kubectl(&[
        "exec",
        &format!("deployment/cm-{ns}"),
        "--",
        "sh",
        "-c",
        script,
    ]);
    assert_eq!(user.stdout.trim(), "65532", "{user}");
    let members = || ns.select("pods", "app.kubernetes.io/name=etcd");
    let before = members();
    assert_eq!(before.len(), 3);

    ns.apply(writer(
        &ns,
        &tf.attributes("windlass_chall_manager.ctf")["pod_labels"],
    ));
    ns.wait_for("pod", "writer", |pod| pod["status"]["phase"] == "Running");
    let log = || ns.kubectl(&["logs", "writer"]);
    wait_until("the first write", || log().contains("written"));

    // Any change to the pods would do.
    configure(r#"["unused"]"#);
    tf.apply();
    for (old, new) in before.iter().zip(members()) {
        assert_ne!(old["metadata"]["uid"], new["metadata"]["uid"]);
        assert!(
            items(&new["status"]["containerStatuses"])
                .iter()
                .all(|status| status["ready"] == true),
            "{}",
            text(&new["metadata"]["name"])
        );
    }
    let log = log();
    assert!(log.stdout.matches("written").count() > 10, "{log}");
    // etcd itself may drop the one write that it gets in the instant at which its leader hands over.
    let failures: Vec<_> = log
        .stdout
        .lines()
        .filter(|line| line.starts_with("failed"))
        .collect();
    assert!(
        failures.len() <= 1
            && failures
                .iter()
                .all(|failure| failure.contains("etcdserver:")),
        "{failures:#?}"
    );
    tf.destroy();
}
