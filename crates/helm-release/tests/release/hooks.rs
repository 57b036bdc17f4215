use std::time::Duration;

use serde_json::json;
use testbed::{Chart, Namespace, Spy, image};

use crate::caller::{Caller, assert_contains, config_map};

fn hook(name: &str, events: &str, more: &str) -> String {
    config_map(name, &format!("helm.sh/hook: '{events}', {more}"))
}

fn job(name: &str, events: &str, image: &str, annotation: &str) -> String {
    format!(
        "apiVersion: batch/v1\nkind: Job\nmetadata:\n  {name}\n  annotations: {{helm.sh/hook: '{events}', {annotation}}}\n\
         spec:\n  backoffLimit: 0\n  template:\n    spec:\n      restartPolicy: Never\n      containers: [{{name: job, image: '{image}'}}]\n"
    )
}

#[test]
fn hooks_run_by_weight_and_name_around_the_objects() {
    let ns = Namespace::new("order");
    let spy = Spy::on(&ns);
    let chart = Chart::new("app")
        .template(
            "1.yaml",
            hook("heavy", "pre-install", "helm.sh/hook-weight: '10'"),
        )
        .template(
            "2.yaml",
            hook(
                "b",
                "pre-install",
                "helm.sh/hook-delete-policy: hook-succeeded",
            ),
        )
        .template("3.yaml", hook("a", "pre-install", ""))
        .template(
            "4.yaml",
            hook("light", "pre-install", "helm.sh/hook-weight: '-2'"),
        )
        .template(
            "5.yaml",
            hook("after", "post-install", "helm.sh/hook-weight: '-9'"),
        )
        .template("6.yaml", hook("test", "test", ""))
        .template("7.yaml", config_map("object", ""));
    Caller::new(&spy.access(), chart).converge();

    let writes = spy.writes();
    let written = writes
        .iter()
        .filter(|write| write.method != "DELETE" && write.path.contains("/configmaps"));
    let names: Vec<_> = written
        .map(|write| write.json()["metadata"]["name"].clone())
        .collect();
    assert_eq!(names, ["light", "a", "b", "heavy", "object", "after"]);
    assert!(ns.exists("configmap", "a") && !ns.exists("configmap", "b"));
    assert!(ns.get("configmap", "a")["metadata"]["labels"].is_null());
    ns.helm3(&["get", "hooks", "web"])
        .assert_contains("name: heavy");
}

#[test]
fn a_failed_hook_follows_its_policies_and_runs_again() {
    let ns = Namespace::new("policies");
    let chart = |image| {
        Chart::web()
            .template("before.yaml", hook("before", "pre-install", "helm.sh/hook-weight: '-1', helm.sh/hook-delete-policy: hook-succeeded"))
            .template("job.yaml", job("name: job", "pre-install", image, "helm.sh/hook-delete-policy: hook-succeeded, helm.sh/hook-output-log-policy: hook-failed"))
    };
    let mut web = Caller::new(&ns, chart(image::CRASHING));
    let failure = web.try_converge().err().unwrap();
    assert_contains(
        &failure.warnings.concat(),
        &["Log of the hook job", image::CRASH_LOG.trim()],
    );
    assert!(
        ns.exists("job", "job")
            && !ns.exists("configmap", "before")
            && !ns.exists("deployment", "web")
    );

    web.chart = chart(image::READY);
    web.converge();
    assert!(!ns.exists("job", "job"));
}

#[test]
fn a_failed_revisions_own_hooks_are_swept() {
    let ns = Namespace::new("sweep");
    let chart = |image| {
        let numbered = job(
            "name: job-{{ .Release.Revision }}",
            "pre-install",
            image,
            "helm.sh/hook-delete-policy: hook-succeeded",
        );
        Chart::new("app")
            .template("numbered.yaml", numbered)
            .template(
                "generated.yaml",
                job("generateName: once-", "post-install", image::READY, ""),
            )
    };
    let mut app = Caller::new(&ns, chart(image::CRASHING));
    app.fail();
    assert_eq!(ns.names("job"), ["job-1"]);
    app.chart = chart(image::READY);
    app.converge();
    assert!(matches!(ns.names("job").as_slice(), [name] if name.starts_with("once-")));
}

#[test]
fn a_hook_that_hangs_shows_its_log_and_has_stopped_before_it_runs_again() {
    let ns = Namespace::new("hang");
    let containers = format!(
        "image: '{}'}}, {{name: proxy, image: '{}'",
        image::NEVER_READY,
        image::stubborn(3)
    );
    let hanging = job("name: migrate", "pre-install", "", "").replace("image: ''", &containers);
    let mut app = Caller::new(&ns, Chart::new("app").template("job.yaml", hanging));
    app.options.timeout = Duration::from_secs(4);
    let error = app.fail();
    let old_pod = ns.names("pod").remove(0);
    assert_contains(
        &error,
        &[
            &format!("Pod {old_pod}, container job: still running"),
            "| starting job",
        ],
    );

    app.options.timeout = Duration::from_mins(1);
    app.chart = Chart::new("app").template(
        "job.yaml",
        job("name: migrate", "pre-install", image::READY, ""),
    );
    app.converge();
    assert!(!ns.exists("pod", &old_pod));
}

#[test]
fn tests_run_on_request_and_are_recorded_and_atomic_undoes_their_failure() {
    let ns = Namespace::new("tests");
    let mut web = Caller::new(&ns, Chart::web().hook("smoke", "test", image::READY));
    web.converge();
    assert!(!ns.exists("job", "web-smoke"));

    (
        web.options.run_tests,
        web.options.atomic,
        web.options.disable_hooks,
    ) = (true, true, true);
    web.set("message: tested").converge();
    ns.helm(&["status", "web"])
        .assert_contains("TEST SUITE: web-smoke")
        .assert_contains("Phase: Succeeded");

    web.chart = Chart::web().hook("smoke", "test", image::CRASHING);
    assert_contains(
        &web.set("message: broken").fail(),
        &["test hook Job web-smoke", image::CRASH_LOG],
    );
    assert_eq!(
        web.history(),
        ["1 superseded", "2 superseded", "3 failed", "4 deployed"]
    );
    assert_eq!(web.message(), "tested");
    ns.helm(&["status", "web", "--revision=3"])
        .assert_contains("Phase: Failed");
}

#[test]
fn a_failed_pre_delete_hook_leaves_the_release_as_it_was() {
    let ns = Namespace::new("pre-delete");
    let mut web = Caller::new(
        &ns,
        Chart::web().hook("drain", "pre-delete", image::CRASHING),
    );
    web.converge();
    assert_contains(
        &web.uninstall().unwrap_err().to_string(),
        &["pre-delete hook Job web-drain", "disable_hooks"],
    );
    assert_eq!(web.history(), ["1 deployed"]);
    assert!(web.is_settled());
}

#[test]
fn a_resumed_uninstall_does_not_run_pre_delete_hooks_again() {
    let ns = Namespace::new("resume-delete");
    let chart = Chart::web()
        .template("before.yaml", hook("before", "pre-delete", ""))
        .template("after.yaml", hook("after", "post-delete", ""));
    let mut web = Caller::new(&ns, chart);
    web.converge();
    ns.patch(
        "configmap",
        "web",
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    web.options.timeout = std::time::Duration::from_secs(4);
    assert_contains(
        &web.uninstall().unwrap_err().to_string(),
        &["example.com/hold"],
    );
    assert!(ns.exists("configmap", "before") && !ns.exists("configmap", "after"));

    ns.delete("configmap", "before");
    ns.patch(
        "configmap",
        "web",
        json!({"metadata": {"finalizers": null}}),
    );
    web.options.timeout = std::time::Duration::from_mins(2);
    web.uninstall().unwrap();
    assert!(
        !ns.exists("configmap", "before")
            && ns.exists("configmap", "after")
            && web.history().is_empty()
    );
}

#[test]
fn a_hook_that_becomes_an_ordinary_object_is_the_releases_own() {
    let ns = Namespace::new("unhook");
    let chart = |templates: [String; 2]| {
        let [ours, theirs] = templates;
        Chart::new("app")
            .template("1.yaml", ours)
            .template("2.yaml", theirs)
    };
    let as_hooks = ["ours", "theirs"].map(|name| hook(name, "post-install", ""));
    let mut app = Caller::new(&ns, chart(as_hooks));
    app.converge();
    ns.delete("configmap", "theirs");
    ns.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "theirs"}}));

    app.chart = chart(["ours", "theirs"].map(|name| config_map(name, "")));
    let error = app.fail();
    assert!(
        error.contains("/theirs") && !error.contains("/ours"),
        "{error}"
    );
    ns.delete("configmap", "theirs");
    app.converge();
    assert!(ns.get("configmap", "ours")["metadata"]["annotations"]["helm.sh/hook"].is_null());
    app.uninstall().unwrap();
    assert!(!ns.exists("configmap", "ours"));
}
