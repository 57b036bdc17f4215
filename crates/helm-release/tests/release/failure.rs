use serde_json::json;
use testbed::{Chart, Namespace, image};

use crate::caller::{Caller, RANDOM_SECRET, assert_contains, config_map, unpullable};

fn web_with(name: &str) -> Chart {
    Chart::web().template("extra.yaml", config_map(name, ""))
}

#[test]
fn a_resumed_install_keeps_its_generated_password() {
    let ns = Namespace::new("resume");
    let mut web = Caller::new(
        &ns,
        Chart::web().template("secret.yaml", RANDOM_SECRET).hook(
            "seed",
            "post-install",
            image::CRASHING,
        ),
    );
    assert_contains(
        &web.fail(),
        &[
            "post-install hook Job web-seed",
            "resumes",
            "Deployment",
            "helm uninstall web",
        ],
    );
    let password = ns.get("secret", "web")["data"].clone();

    web.options.disable_hooks = true;
    assert_contains(&web.converge().warnings.concat(), &["Resumed"]);
    assert_eq!(ns.get("secret", "web")["data"], password);
    assert_eq!(web.history(), ["1 failed", "2 deployed"]);
}

#[test]
fn failed_upgrades_leave_no_orphans_however_short_the_history() {
    let ns = Namespace::new("orphans");
    let mut web = Caller::new(&ns, web_with("first"));
    web.options.max_history = 1;
    web.converge();
    web.set(&unpullable());
    for name in ["second", "third", "third"] {
        web.chart = web_with(name).hook(
            "gate",
            "pre-upgrade",
            if name == "second" {
                image::READY
            } else {
                image::CRASHING
            },
        );
        assert_contains(&web.fail(), &["revision 1 is the last that succeeded"]);
    }
    assert_eq!(web.history(), ["1 deployed", "2 failed", "4 failed"]);
    assert!(ns.exists("configmap", "second") && !web.is_settled());

    web.chart = Chart::web();
    web.set("").converge();
    assert!(!ns.exists("configmap", "first") && !ns.exists("configmap", "second"));
    assert_eq!(web.history(), ["5 deployed"]);
}

#[test]
fn an_uninstall_removes_what_any_standing_revision_made() {
    let ns = Namespace::new("standing");
    let mut web = Caller::new(&ns, web_with("first"));
    web.converge();
    web.chart = web_with("second").hook("gate", "pre-upgrade", image::CRASHING);
    web.fail();
    assert!(ns.exists("configmap", "first"));
    web.uninstall().unwrap();
    assert!(!ns.exists("configmap", "first") && web.history().is_empty());
}

#[test]
fn an_object_that_a_failed_revision_never_made_is_not_the_releases() {
    let ns = Namespace::new("never-made");
    let mut web = Caller::new(&ns, Chart::web());
    web.converge();
    web.chart = web_with("theirs").hook("gate", "pre-upgrade", image::CRASHING);
    web.fail();
    ns.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "theirs"}}));
    assert_contains(&web.fail(), &["not its own"]);
    web.uninstall().unwrap();
    assert!(ns.exists("configmap", "theirs"));
}

#[test]
fn an_atomic_install_spares_what_it_adopted() {
    let ns = Namespace::new("atomic-install");
    ns.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "older"}}));
    let mut web = Caller::new(&ns, web_with("older"));
    web.options.atomic = true;
    assert_contains(
        &web.set(&unpullable()).fail(),
        &["not its own", "take_ownership"],
    );
    assert!(web.history().is_empty() && !ns.exists("deployment", "web"));

    web.options.take_ownership = true;
    assert_contains(&web.fail(), &["undone", "older"]);
    assert!(
        web.history().is_empty()
            && !ns.exists("deployment", "web")
            && ns.exists("configmap", "older")
    );
}

#[test]
fn an_atomic_upgrade_rolls_back_and_spares_what_it_adopted() {
    let ns = Namespace::new("atomic-upgrade");
    ns.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "older"}}));
    let original = web_with("first").hook("undo", "post-rollback", image::READY);
    let mut web = Caller::new(&ns, original.clone());
    (web.options.atomic, web.options.take_ownership) = (true, true);
    web.converge();

    web.chart = web_with("second").template("older.yaml", config_map("older", ""));
    assert_contains(
        &web.set(&format!("message: bye\n{}", unpullable())).fail(),
        &["revision 3 restored revision 1"],
    );
    assert_eq!(web.history(), ["1 superseded", "2 failed", "3 deployed"]);
    assert_eq!(web.message(), "hello");
    assert_eq!(
        ["first", "second", "older"].map(|name| ns.exists("configmap", name)),
        [true, false, true]
    );
    assert!(ns.exists("job", "web-undo") && !web.is_settled());

    web.chart = original;
    assert!(web.set("").is_settled());
}

#[test]
fn cleanup_on_fail_deletes_only_what_the_upgrade_added() {
    let ns = Namespace::new("cleanup");
    let mut web = Caller::new(&ns, Chart::web());
    web.options.cleanup_on_fail = true;
    web.converge();
    ns.delete("configmap", "web");
    web.chart = web_with("added");
    web.set(&unpullable()).fail();
    assert!(!ns.exists("configmap", "added") && ns.exists("configmap", "web"));
}

#[test]
fn wait_for_jobs_notices_a_job_that_fails() {
    let ns = Namespace::new("jobs");
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "work"}, "spec": {"backoffLimit": 0,
        "template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "work", "image": image::CRASHING}]}}}});
    let mut app = Caller::new(
        &ns,
        Chart::new("app").template("job.yaml", serde_json::to_string_pretty(&job).unwrap()),
    );
    app.options.wait_for_jobs = true;
    assert_contains(&app.fail(), &["Job", "work"]);
}

#[test]
fn a_damaged_record_is_named() {
    let ns = Namespace::new("damaged");
    let mut web = Caller::new(&ns, Chart::web());
    web.converge();
    ns.patch(
        "secret",
        "sh.helm.release.v1.web.v1",
        json!({"stringData": {"release": "?"}}),
    );
    assert_contains(
        &web.fail(),
        &[
            "revision 1 cannot be read",
            "kubectl delete secret sh.helm.release.v1.web.v1",
        ],
    );
}

#[test]
fn an_install_resumed_with_fewer_objects_leaves_none_behind() {
    let ns = Namespace::new("fewer");
    let mut web = Caller::new(
        &ns,
        web_with("extra").hook("gate", "post-install", image::CRASHING),
    );
    web.fail();
    assert!(ns.exists("configmap", "extra"));
    let mut retry = web.twin();
    retry.chart = Chart::web();
    retry.converge();
    assert!(!ns.exists("configmap", "extra") && retry.is_settled());
}

#[test]
fn putting_the_arguments_back_undoes_an_upgrade_that_saved_no_state() {
    let ns = Namespace::new("revert");
    let mut web = Caller::new(&ns, web_with("first"));
    web.converge();
    let mut killed = web.clone();
    killed.chart = Chart::web()
        .template("extra.yaml", config_map("first", "added: field"))
        .template("late.yaml", config_map("late", ""))
        .hook("gate", "post-upgrade", image::CRASHING);
    killed.fail();

    assert!(!web.is_settled());
    web.converge();
    assert!(ns.get("configmap", "first")["metadata"]["annotations"]["added"].is_null());
    assert!(!ns.exists("configmap", "late") && web.is_settled());
}
