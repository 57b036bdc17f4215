//! Whatever befalls an apply, the next one works.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testbed::{Access, Chart, Fault, Moment, Namespace, Relay, Spy, Workspace, image};

use super::{WEB, local, message};
use crate::{terraform, tofu};

pub(super) const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n\
                                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n";

/// The release `web`, with the variables `image`, `message` and `timeout`.
pub(super) fn configure(tf: Workspace, chart: &Chart) -> Workspace {
    tf.chart(chart);
    tf.set("image", image::READY);
    tf.set("message", "hello");
    tf.set("timeout", 300);
    tf.write(local(
        "timeout = var.timeout\nset = { image = var.image, message = var.message }",
    ));
    tf
}

/// The status of each revision, oldest first.
pub(super) fn statuses(ns: &Access) -> Vec<Value> {
    ns.select("secret", "owner=helm")
        .iter()
        .map(|record| record["metadata"]["labels"]["status"].clone())
        .collect()
}

pub(super) fn uid(ns: &Access, kind: &str, name: &str) -> Value {
    ns.get(kind, name)["metadata"]["uid"].clone()
}

pub(super) fn await_rollout_of(ns: &Access, image: &str) {
    ns.wait_for("deployment", "web", |deployment| {
        deployment["spec"]["template"]["spec"]["containers"][0]["image"] == image
    });
}

/// `Chart::web` with a CRD in `crds/`, and a Widget that sets its one field.
pub(super) fn with_widget(ns: &Namespace, field: &str) -> Chart {
    let group = format!("{ns}.example.com");
    let schema =
        json!({"openAPIV3Schema": {"type": "object", "properties": {field: {"type": "string"}}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let widget =
        format!("apiVersion: {group}/v1\nkind: Widget\nmetadata: {{name: w}}\n{field}: set\n");
    Chart::web()
        .file("crds/widget.yaml", crd.to_string())
        .template("widget.yaml", widget)
}

#[test]
fn the_apply_after_a_kill_succeeds() {
    let kill_during = |upgrade: bool, expected: &[&str]| {
        let ns = Namespace::new("kill");
        let tf = configure(tofu(&ns), &Chart::web());
        if upgrade {
            tf.apply();
        }
        tf.set("image", image::NEVER_READY);
        let running = tf.start_apply();
        await_rollout_of(&ns, image::NEVER_READY);
        running.kill();
        running.wait();

        tf.set("image", image::READY);
        tf.apply().assert_contains("a run that has died");
        assert_eq!(statuses(&ns), expected);
        tf.assert_empty_plan();
    };
    std::thread::scope(|scope| {
        scope.spawn(|| kill_during(false, &["failed", "deployed"]));
        kill_during(true, &["superseded", "failed", "deployed"]);
    });
}

#[test]
fn an_apply_carries_on_when_the_api_server_is_away() {
    let ns = Namespace::new("away");
    let spy = Spy::on(&ns);
    let front = Arc::new(Relay::to(&spy.access()));
    let tf = configure(
        terraform(&front.access()),
        &Chart::web().hook("seed", "post-install", image::READY),
    );
    let leave = || {
        let front = Arc::clone(&front);
        move || front.away_for(Duration::from_secs(3))
    };
    spy.once(
        |request| request.is_write() && request.path.contains("/deployments"),
        Fault::call(Moment::After, leave()),
    );
    spy.once(
        |request| request.is_watch() && request.path.contains("/jobs"),
        Fault::call(Moment::Before, leave()),
    );
    tf.apply();
    assert_eq!(statuses(&ns), ["deployed"]);
}

#[cfg(unix)]
#[test]
fn an_apply_carries_on_when_its_exec_token_expires() {
    let ns = Namespace::new("exec");
    let (old, new) = (ns.admin_user(), ns.admin_user());
    assert_ne!(old.token(), new.token());
    let spy = Spy::on(&ns);
    let tf = configure(tofu(&ns), &Chart::web());
    let credential = |user: &Access| {
        json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": user.token()}}).to_string()
    };
    tf.file("credential.json", credential(&old));
    tf.file("ca.pem", spy.access().ca_pem());
    tf.provider(format!(
        r#"host = "{}"
        cluster_ca_certificate = file("ca.pem")
        exec = {{ api_version = "client.authentication.k8s.io/v1", command = "/bin/cat", args = ["credential.json"] }}"#,
        spy.access().host(),
    ));

    let expired = Arc::new(AtomicBool::new(false));
    let (has_expired, old_token) = (Arc::clone(&expired), old.token().to_owned());
    spy.always(
        move |request| has_expired.load(Ordering::SeqCst) && request.token == old_token,
        Fault::Status(401),
    );
    let (file, renewed) = (tf.path().join("credential.json"), credential(&new));
    let expire = move || {
        fs::write(&file, &renewed).unwrap();
        expired.store(true, Ordering::SeqCst);
    };
    spy.at_write(1, Fault::call(Moment::After, expire));
    tf.apply();
    assert_eq!(statuses(&ns), ["deployed"]);
    assert_eq!(spy.writes().last().unwrap().token, new.token());
}

#[test]
fn a_first_install_that_times_out_is_resumed_and_its_crds_are_upgraded() {
    let ns = Namespace::new("timeout");
    let crd = format!("widgets.{ns}.example.com");
    let tf = configure(
        terraform(&ns),
        &with_widget(&ns, "size").template("claim.yaml", CLAIM),
    );
    tf.set("image", image::NEVER_READY);
    tf.set("timeout", 10);
    tf.apply_error()
        .assert_contains("did not become ready")
        .assert_contains("PersistentVolumeClaim")
        .assert_contains("helm uninstall web");
    assert!(tf.addresses().is_empty());
    let uids = || [uid(&ns, "pvc", "data"), uid(&ns, "crd", &crd)];
    let before = uids();

    tf.set("image", image::READY);
    tf.set("timeout", 300);
    tf.apply().assert_contains("Resumed");
    assert_eq!(statuses(&ns), ["failed", "deployed"]);

    tf.chart(
        &with_widget(&ns, "colour")
            .template("claim.yaml", CLAIM)
            .version("1.1.0"),
    );
    tf.apply().assert_contains("first, from crds/");
    assert_eq!(ns.get(&crd, "w")["colour"], "set");
    assert_eq!(uids(), before);
    tf.destroy();
    assert!(ns.exists("crd", &crd));
}

#[test]
fn ctrl_c_stops_the_wait_and_leaves_no_lock() {
    let ns = Namespace::new("interrupt");
    let tf = configure(tofu(&ns), &Chart::web());
    tf.apply();
    tf.set("image", image::NEVER_READY);
    let running = tf.start_apply();
    await_rollout_of(&ns, image::NEVER_READY);
    let interrupted = Instant::now();
    running.interrupt();
    running.wait().assert_failure();
    // Generous, for a loaded machine; the wait itself had five minutes to go.
    assert!(interrupted.elapsed() < Duration::from_secs(20));
    assert_eq!(statuses(&ns), ["deployed", "failed"]);
    assert_eq!(tf.attributes(WEB)["status"], "failed");

    tf.set("image", image::READY);
    tf.apply();
    assert_eq!(statuses(&ns), ["superseded", "failed", "deployed"]);
}

#[test]
fn an_image_that_cannot_be_pulled_fails_early() {
    let ns = Namespace::new("unpullable");
    let tf = configure(tofu(&ns), &Chart::web());
    tf.set("image", image::UNPULLABLE);
    let failure = tf.apply_error();
    assert!(failure.elapsed < Duration::from_secs(150));
    failure
        .assert_contains(&ns.names("pod")[0])
        .assert_contains("Pull")
        .assert_contains("not found")
        .assert_contains("Event Failed");
}

#[test]
fn a_slow_rollout_gets_its_time() {
    let ns = Namespace::new("slow");
    let tf = tofu(&ns);
    tf.chart(&Chart::web());
    tf.set("images", json!({"restarts": image::crashing_for(20), "waits-for-a-node": image::unschedulable_for(20), "starts-slowly": image::slow(20)}));
    tf.write(
        r#"resource "windlass_helm_release" "web" {
          for_each  = var.images
          name      = each.key
          namespace = var.namespace
          chart     = "./charts/web"
          set       = { image = each.value }
        }"#,
    );
    tf.apply();
    let ready: Vec<_> = ns
        .list("deployment")
        .iter()
        .map(|deployment| deployment["status"]["readyReplicas"].clone())
        .collect();
    assert_eq!(ready, [1, 1, 1]);
}

#[test]
fn a_stuck_finalizer_is_named_and_the_release_stays_in_state() {
    let ns = Namespace::new("finalizer");
    let tf = configure(
        tofu(&ns),
        &Chart::new("web").template(
            "a.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: held}\n",
        ),
    );
    tf.set("timeout", 8);
    tf.apply();
    ns.patch(
        "configmap",
        "held",
        json!({"metadata": {"finalizers": ["example.com/never"]}}),
    );
    tf.destroy_error()
        .assert_contains("example.com/never")
        .assert_contains("held");
    assert_eq!(tf.addresses(), [WEB]);

    ns.patch(
        "configmap",
        "held",
        json!({"metadata": {"finalizers": null}}),
    );
    tf.destroy();
    assert!(statuses(&ns).is_empty());
}

#[test]
fn a_second_apply_waits_for_a_live_one_however_long_it_takes() {
    let ns = Namespace::new("two");
    let [first, second] = [tofu(&ns), tofu(&ns)].map(|tf| configure(tf, &Chart::web()));
    first.apply();
    second.file("terraform.tfstate", first.state_text());

    // Longer than a heartbeat lasts, so that only its renewal keeps the second apply out.
    let slow = image::slow(36);
    first.set("image", &slow);
    let running = first.start_apply();
    await_rollout_of(&ns, &slow);
    second.set("message", "second");
    second.apply();
    running.wait().assert_success();
    assert_eq!(statuses(&ns), ["superseded", "superseded", "deployed"]);
    assert_eq!(message(&ns), "second");
}

#[test]
fn a_manifest_that_names_removed_apis_upgrades_and_uninstalls() {
    let ns = Namespace::new("removed");
    let budget = |version, name| {
        format!(
            "apiVersion: policy/{version}\nkind: PodDisruptionBudget\nmetadata: {{name: {name}}}\nspec: {{minAvailable: 0}}\n"
        )
    };
    let kept = Chart::new("web").template("kept.yaml", budget("v1", "kept"));
    let tf = configure(
        tofu(&ns),
        &kept
            .clone()
            .template("dropped.yaml", budget("v1", "dropped")),
    );
    tf.apply();

    // What Helm stored before the cluster was upgraded. It also reads a record that is not compressed.
    let store_old_revision = |revision: u32| {
        let policy = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: web}\n"
            .to_owned();
        let record = json!({
            "name": "web", "namespace": ns.name(), "version": revision, "info": {"status": "deployed"},
            "chart": {"metadata": {"apiVersion": "v2", "name": "web", "version": "0.1.0"}},
            "manifest": ([budget("v1beta1", "kept"), budget("v1beta1", "dropped"), policy].join("---\n")),
        });
        let labels = json!({"owner": "helm", "name": "web", "status": "deployed", "version": revision.to_string()});
        ns.apply(json!({
            "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
            "metadata": {"name": format!("sh.helm.release.v1.web.v{revision}"), "labels": labels},
            "stringData": {"release": base64::Engine::encode(&base64::prelude::BASE64_STANDARD, record.to_string())},
        }));
    };
    let before = uid(&ns, "pdb", "kept");
    store_old_revision(2);
    tf.chart(&kept);
    tf.apply();
    assert_eq!(
        (ns.names("pdb"), uid(&ns, "pdb", "kept")),
        (vec!["kept".to_owned()], before)
    );

    store_old_revision(4);
    tf.destroy();
    assert!(ns.names("pdb").is_empty() && statuses(&ns).is_empty());
}

#[test]
fn a_user_confined_to_a_namespace_can_do_all_that_the_chart_needs() {
    let ns = Namespace::new("confined");
    let chart = with_widget(&ns, "size").hook(
        "migrate",
        "pre-install,pre-upgrade,pre-delete",
        image::READY,
    );
    let tf = tofu(&ns.admin_user());
    let folder = tf.chart(&chart);
    ns.kubectl(&["apply", "--filename", folder.join("crds").to_str().unwrap()]);
    ns.kubectl(&[
        "wait",
        "--for=condition=Established",
        &format!("crd/widgets.{ns}.example.com"),
    ]);
    tf.set("message", "hello");
    tf.write(local(
        "create_namespace = true\nset = { message = var.message }",
    ));
    tf.apply().assert_lacks("forbidden");
    ns.delete("service", "web");
    tf.apply();
    assert!(ns.exists("service", "web"));
    tf.set("message", "bye");
    tf.apply().assert_lacks("forbidden");
    tf.assert_empty_plan();
    tf.destroy();
    assert!(statuses(&ns).is_empty() && !ns.exists("deployment", "web"));
}
