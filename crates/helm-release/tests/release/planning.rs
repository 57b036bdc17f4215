use helm_release::{Action, Error};
use serde_json::json;
use testbed::{Chart, Namespace, Spy, image};

use crate::caller::{Caller, RANDOM_SECRET, assert_contains, config_map, preview};
use crate::crds::{crd, define};

#[test]
fn a_plan_previews_and_writes_nothing() {
    let ns = Namespace::new("preview");
    let spy = Spy::on(&ns);
    let mut web = Caller::new(
        &spy.access(),
        Chart::web().template("secret.yaml", RANDOM_SECRET).hook(
            "migrate",
            "pre-upgrade",
            image::READY,
        ),
    );
    web.converge();
    spy.reset();
    let plan = web.set("replicas: 3").plan().unwrap();
    assert_eq!((plan.action, &plan.warnings), (Action::Upgrade, &vec![]));
    assert_contains(
        &preview(&plan),
        &[
            "revision 2",
            "values differ",
            "spec.replicas",
            "Hook Job web-migrate: run (pre-upgrade)",
        ],
    );
    assert_contains(
        &web.set("replicas: -1").plan().unwrap().warnings.concat(),
        &["dry run", "replicas"],
    );
    assert!(spy.writes().is_empty());
}

#[test]
fn a_failed_render_is_an_error_unless_it_asked_the_cluster() {
    let ns = Namespace::new("render");
    let mut app = Caller::new(
        &ns,
        Chart::new("app").template("a.yaml", r#"{{ fail "always" }}"#),
    );
    assert!(matches!(app.plan(), Err(Error::Render(_))));

    let needy = r#"{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "needed") }}{{ fail "not yet" }}{{ end }}"#;
    app.chart = Chart::new("app").template("a.yaml", needy);
    assert_contains(&app.plan().unwrap().warnings.concat(), &["not yet"]);
    app.fail();
    assert!(app.history().is_empty());
    ns.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "needed"}}));
    app.converge();
}

#[test]
fn a_record_that_would_not_fit_is_refused_at_plan_time() {
    let ns = Namespace::new("large");
    let noise: Vec<u8> = (0..60_000)
        .flat_map(|_| uuid::Uuid::new_v4().into_bytes())
        .collect();
    let mut web = Caller::new(&ns, Chart::web().file("noise.bin", noise));
    assert!(matches!(web.plan(), Err(Error::TooLarge { .. })));
    assert_contains(&web.fail(), &[".helmignore"]);
    assert!(!ns.exists("configmap", "web"));
}

#[test]
fn the_apply_reuses_the_plans_render_unless_it_looked_something_up() {
    let ns = Namespace::new("reuse");
    let mut app = Caller::new(
        &ns,
        Chart::new("app").template("secret.yaml", RANDOM_SECRET),
    );
    app.plan_and_converge(|_| {});
    let heard = app.secrets.lock().unwrap().clone();
    assert!(
        matches!(heard.as_slice(), [planned, applied] if planned == applied),
        "{heard:?}"
    );

    let copy = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  message: a{{ len (lookup \"v1\" \"Service\" .Release.Namespace \"\").items }}\n";
    app.chart = Chart::new("app").template("copy.yaml", copy);
    let late = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "late"}, "spec": {"ports": [{"port": 80}]}});
    app.plan_and_converge(|_| _ = ns.apply(late));
    assert_eq!(app.message(), "a1");
}

#[test]
fn the_preview_after_a_failed_upgrade_shows_what_undoing_it_takes() {
    let ns = Namespace::new("preview-failed");
    let kept = config_map("kept", "helm.sh/resource-policy: keep");
    let mut web = Caller::new(&ns, Chart::web().template("kept.yaml", kept));
    web.converge();
    web.chart = Chart::web()
        .template("added.yaml", config_map("added", ""))
        .hook("gate", "post-upgrade", image::CRASHING);
    web.set("message: bye").fail();
    assert_contains(
        &preview(&web.plan().unwrap()),
        &["Hook Job web-gate: run (post-upgrade)"],
    );

    web.chart = Chart::web();
    assert_contains(
        &preview(&web.set("").plan().unwrap()),
        &[&format!("ConfigMap {ns}/added: delete"), "data.message"],
    );

    // A revision that fails before it writes leaves nothing to undo.
    web.converge();
    web.chart = Chart::web()
        .template("added.yaml", config_map("added", ""))
        .hook("gate", "pre-upgrade", image::CRASHING);
    web.set("message: bye").fail();
    web.chart = Chart::web();
    let undoing = preview(&web.set("").plan().unwrap());
    assert!(!undoing.contains("ConfigMap"), "{undoing}");
}

#[test]
fn an_apply_sees_an_api_that_was_added_after_its_plan() {
    // The second chart asks only through `tpl`, so its templates do not show that it will.
    for through_tpl in [false, true] {
        let ns = Namespace::new("late-api");
        let group = format!("{ns}.example.com");
        let question = format!("{{{{ .Capabilities.APIVersions.Has \"{group}/v1\" }}}}");
        let message = if through_tpl {
            "{{ tpl .Values.question . }}"
        } else {
            &question
        };
        let template = format!("{}data: {{message: '{message}'}}", config_map("web", ""));
        let mut app = Caller::new(&ns, Chart::new("app").template("a.yaml", template));
        app.set(&format!("question: '{question}'"))
            .plan_and_converge(|_| define(&ns, crd(&group, &["a"])));
        assert_eq!(app.message(), "true");
    }
}
