//! Patches and post-renderers.
#![cfg(test)]

use helm_chart::{
    Offline, Patch, PatchTarget, RenderError, RenderOptions, Rendered, Values, parse_manifest,
};
use serde_json::json;

use crate::fixtures::{assert_fails, chart, options};

const OBJECTS: &str = r"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  replicas: 1
  template:
    spec:
      containers:
      - {name: app, image: a, args: [x], env: [{name: A, value: '1'}, {name: B}], ports: [{containerPort: 53}]}
      - {name: side, image: b}
---
apiVersion: example.com/v1
kind: Custom
metadata: {name: web-2}
spec: {containers: [{name: app}]}
";
const HOOK: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, annotations: {helm.sh/hook: test}}\nstringData: {a: hunter2}";

fn render(options: &RenderOptions) -> Result<Rendered, RenderError> {
    chart(&[("templates/t", OBJECTS), ("templates/hook", HOOK)]).render(
        &Values::default(),
        options,
        &Offline::default(),
    )
}

fn patched(patch: &str, target: Option<PatchTarget>) -> Result<Rendered, RenderError> {
    render(&RenderOptions {
        patches: vec![Patch {
            patch: patch.into(),
            target,
        }],
        ..options()
    })
}

#[test]
fn a_strategic_merge_joins_lists_by_key() {
    let patch = "{kind: Deployment, metadata: {name: web}, spec: {replicas: null, template: {spec: {containers: [
        {name: new}, {name: side, $patch: delete},
        {name: app, args: [z], env: [{name: A, value: 'no'}], ports: [{containerPort: 53, protocol: UDP}]}]}}}}";
    let rendered = patched(patch, None).unwrap();
    let app = json!({"name": "app", "image": "a", "args": ["z"], "env": [{"name": "A", "value": "no"}, {"name": "B"}],
        "ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]});
    assert_eq!(
        rendered.documents[0].object["spec"],
        json!({"template": {"spec": {"containers": [app, {"name": "new"}]}}})
    );
    assert_eq!(
        parse_manifest(&rendered.manifest()).unwrap(),
        rendered.documents
    );
}

#[test]
fn lists_are_replaced_in_custom_kinds_and_on_request() {
    let custom = patched(
        "{kind: Custom, metadata: {name: web-2}, spec: {containers: [{name: b}]}}",
        None,
    )
    .unwrap();
    assert_eq!(
        custom.documents[1].object["spec"]["containers"],
        json!([{"name": "b"}])
    );
    let patch = "{kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: b}, $patch: replace]}}}}";
    let replaced = patched(patch, None).unwrap();
    assert_eq!(
        replaced.documents[0].object["spec"]["template"]["spec"]["containers"],
        json!([{"name": "b"}])
    );
}

#[test]
fn targets_select_objects_and_hooks() {
    let some = |text: &str| Some(text.to_owned());
    let any = PatchTarget::default;
    for (target, expected) in [
        (
            PatchTarget {
                name: some("web"),
                ..any()
            },
            vec!["web"],
        ),
        (
            PatchTarget {
                name: some("web.*"),
                namespace: some("ns"),
                ..any()
            },
            vec!["web", "web-2"],
        ),
        (
            PatchTarget {
                group: some(""),
                version: some("v1"),
                ..any()
            },
            vec!["s"],
        ),
        (
            PatchTarget {
                label_selector: some("tier in (a, front),x!=y"),
                ..any()
            },
            vec!["web"],
        ),
        (
            PatchTarget {
                label_selector: some("!tier"),
                annotation_selector: some("helm.sh/hook"),
                ..any()
            },
            vec!["s"],
        ),
    ] {
        let rendered = patched("[{op: add, path: /marked, value: true}]", Some(target)).unwrap();
        let all = rendered
            .documents
            .iter()
            .chain(rendered.hooks.iter().map(|hook| &hook.document));
        let marked = all.filter(|document| document.object["marked"] == true);
        assert_eq!(
            marked
                .map(|document| &document.object["metadata"]["name"])
                .collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn a_patch_can_delete_an_object() {
    let rendered = patched(
        "{kind: Custom, metadata: {name: web-2}, $patch: delete}",
        None,
    )
    .unwrap();
    assert_eq!(rendered.documents.len(), 1);
}

#[test]
fn a_patch_that_cannot_apply_says_why() {
    let all = || Some(PatchTarget::default());
    assert_fails(
        patched("{kind: Deployment, metadata: {name: wbe}}", None),
        &["patches[0]", "matches no object"],
    );
    assert_fails(patched("[]", None), &["needs a `target`"]);
    assert_fails(
        patched("[{op: remove, path: /spec/replicas}]", all()),
        &["Secret s in c/templates/hook", "/spec/replicas"],
    );
    assert_fails(
        patched("spec: {template: {spec: {containers: [image: x]}}}", all()),
        &["containers needs its name"],
    );
    assert!(!assert_fails(patched("[{op: hunter2}]", all()), &["`op`"]).contains("hunter2"));
}

#[cfg(unix)]
mod post_renderer {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use helm_chart::PostRenderer;

    use super::*;

    fn shell(script: &str) -> RenderOptions {
        let post_renderer = PostRenderer {
            binary_path: "sh".into(),
            args: vec!["-c".into(), script.into()],
        };
        RenderOptions {
            post_renderer: Some(post_renderer),
            ..options()
        }
    }

    #[test]
    fn its_output_is_the_release() {
        let rendered = render(&shell(
            "sed '/^#/d; s/hunter2/new/'; printf '%s\\n' --- 'kind: Namespace'",
        ))
        .unwrap();
        let paths: Vec<_> = rendered
            .documents
            .iter()
            .map(|document| &document.path)
            .collect();
        assert_eq!(
            paths,
            [
                "generated-by-postrender-3.yaml",
                "c/templates/t",
                "c/templates/t"
            ]
        );
        assert_eq!(rendered.hooks[0].document.object["stringData"]["a"], "new");
    }

    #[test]
    fn its_faults_are_told_without_secrets() {
        assert!(
            !assert_fails(render(&shell("cat >&2; exit 3")), &["3", "kind: Secret"])
                .contains("hunter2")
        );
        assert_fails(render(&shell("true")), &["wrote no objects"]);
        assert_fails(render(&shell("exec yes")), &["more than 64 MiB"]);
        let absent = PostRenderer {
            binary_path: "./no-such-program".into(),
            args: Vec::new(),
        };
        assert_fails(
            render(&RenderOptions {
                post_renderer: Some(absent),
                ..options()
            }),
            &["no-such-program", "cannot run"],
        );
    }

    #[test]
    fn cancelling_ends_it() {
        let polls = AtomicUsize::new(0);
        let cancelled = Arc::new(move || polls.fetch_add(1, Ordering::Relaxed) > 20);
        assert_fails(
            render(&RenderOptions {
                cancelled: Some(cancelled),
                ..shell("exec sleep 600")
            }),
            &["cancelled"],
        );
    }
}
