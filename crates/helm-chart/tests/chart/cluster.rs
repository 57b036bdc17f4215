//! What a render asks of the cluster, and what it gives a release.
#![cfg(test)]

use std::sync::{Arc, Mutex};

use helm_chart::{
    Cluster, ClusterError, Consulted, HookEvent, KubeVersion, Offline, RenderOptions, Values,
    parse_manifest, uninstall_rank,
};
use serde_json::{Value, json};

use crate::fixtures::{assert_fails, chart, options, render};

#[derive(Default)]
struct Recorder {
    asked: Mutex<Vec<String>>,
    refuses: bool,
}

impl Recorder {
    fn answer<T>(&self, question: &str, answer: T) -> Result<T, ClusterError> {
        self.asked.lock().unwrap().push(question.to_owned());
        if self.refuses {
            Err("forbidden".into())
        } else {
            Ok(answer)
        }
    }
}

impl Cluster for Recorder {
    fn kube_version(&self) -> Result<KubeVersion, ClusterError> {
        self.answer("version", "1.30.0".parse()?)
    }

    fn api_versions(&self) -> Result<Vec<String>, ClusterError> {
        self.answer("apis", vec!["x/v1/Y".to_owned()])
    }

    fn lookup(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, ClusterError> {
        self.answer(
            &format!("{api_version} {kind} {namespace}/{name}"),
            Some(json!({"port": 10_000_000})),
        )
    }
}

#[test]
fn the_cluster_is_asked_only_what_runs_and_only_once() {
    let has = r#"{{ .Capabilities.APIVersions.Has "x/v1/Y" }}"#;
    for (template, value, asked) in [
        (
            format!("{{{{ if false }}}}{has}{{{{ end }}}}"),
            json!(null),
            vec![],
        ),
        (format!("[{has}, {has}]"), json!([true, true]), vec!["apis"]),
        (
            "{{ .Capabilities.KubeVersion.Minor }}".to_owned(),
            json!(30),
            vec!["version"],
        ),
        (
            r#"x{{ (lookup "v1" "Pod" "ns" "a").port }}"#.to_owned(),
            json!("x10000000"),
            vec!["v1 Pod ns/a"],
        ),
    ] {
        let cluster = Recorder::default();
        let chart = chart(&[("templates/t", &format!("a: {template}"))]);
        let rendered = chart
            .render(&Values::default(), &options(), &cluster)
            .unwrap();
        assert_eq!(rendered.documents[0].object["a"], value);
        assert_eq!(*cluster.asked.lock().unwrap(), asked);
        assert_eq!(rendered.consulted.any(), !asked.is_empty());
    }
}

#[test]
fn a_refusal_fails_the_render() {
    for template in [
        r#"a: {{ lookup "v1" "Secret" "ns" "a" | len }}"#,
        "a: {{ len .Capabilities.APIVersions }}",
    ] {
        let cluster = Recorder {
            refuses: true,
            ..Recorder::default()
        };
        let result =
            chart(&[("templates/t", template)]).render(&Values::default(), &options(), &cluster);
        assert_fails(result, &["cannot ask the cluster", "forbidden"]);
    }
}

#[test]
fn a_failure_tells_its_place_and_whether_the_cluster_had_a_part() {
    let definition = "{{ define \"d\" }}\n{{ required \"needs a Pod\" (lookup \"v1\" \"Pod\" \"\" \"a\").spec }}{{ end }}";
    let chart = chart(&[
        ("templates/_d.tpl", definition),
        ("templates/t", "{{ include \"d\" . }}"),
    ]);
    let error = render(&chart, "").err().unwrap();
    assert_eq!(
        error.consulted,
        Consulted {
            lookup: true,
            ..Consulted::default()
        }
    );
    assert_eq!(
        error.to_string(),
        "c/templates/_d.tpl:2:3: needs a Pod\n  called from c/templates/t:1:3"
    );
}

#[test]
fn failures_do_not_quote_values() {
    for template in ["{{ tpl .Values.a . }}", "a: {{ .Values.a }}: c"] {
        let result = render(
            &chart(&[("templates/t", template)]),
            "a: 'hunter2 {{ if }}'",
        );
        assert!(!assert_fails(result, &["c/templates/t"]).contains("hunter2"));
    }
}

#[test]
fn chance_is_reported_only_when_it_ran() {
    let chart = chart(&[(
        "templates/t",
        "a: {{ if .Values.random }}{{ randAlpha 5 }}{{ end }}",
    )]);
    assert!(render(&chart, "random: true").unwrap().nondeterministic);
    assert!(!render(&chart, "").unwrap().nondeterministic);
}

#[test]
fn a_render_can_be_cancelled() {
    let chart = chart(&[("templates/t", "{{ range 1000000000 }}{{ end }}")]);
    let options = RenderOptions {
        cancelled: Some(Arc::new(|| true)),
        ..options()
    };
    assert_fails(
        chart.render(&Values::default(), &options, &Offline::default()),
        &["cancelled"],
    );
}

#[test]
fn hooks_carry_their_annotations() {
    let hook = "kind: Job\nmetadata:\n  name: j\n  annotations:\n    helm.sh/hook: pre-install, test-success\n    \
                helm.sh/hook-weight: -5\n    helm.sh/hook-delete-policy: Hook-Succeeded, hook-failed";
    let hook = render(&chart(&[("templates/t", hook)]), "")
        .unwrap()
        .hooks
        .remove(0);
    assert_eq!(
        (hook.name.as_str(), hook.kind.as_str(), hook.weight),
        ("j", "Job", -5)
    );
    assert_eq!(hook.events, [HookEvent::PreInstall, HookEvent::Test]);
    assert_eq!(hook.events[0].to_string(), "pre-install");
    assert_eq!(hook.delete_policies, ["hook-succeeded", "hook-failed"]);
}

#[test]
fn subchart_notes_follow_on_request() {
    let subchart = [
        ("charts/s/Chart.yaml", "{name: s, version: 1.0.0}"),
        ("charts/s/templates/NOTES.txt", "sub"),
    ];
    let chart = chart(&[
        subchart[0],
        subchart[1],
        ("templates/NOTES.txt", "{{ .Release.Revision }}"),
    ]);
    assert_eq!(render(&chart, "").unwrap().notes, "1");
    let options = RenderOptions {
        subchart_notes: true,
        revision: 7,
        ..options()
    };
    assert_eq!(
        chart
            .render(&Values::default(), &options, &Offline::default())
            .unwrap()
            .notes,
        "7\nsub"
    );
}

#[test]
fn a_stored_manifest_reads_back_as_rendered() {
    let chart = chart(&[
        (
            "templates/a",
            "a: |\n  x\n---\n# comment\n---\nb: |+\n  y\n",
        ),
        ("templates/b", "c: 1"),
    ]);
    let rendered = render(&chart, "").unwrap();
    assert_eq!(
        parse_manifest(&rendered.manifest()).unwrap(),
        rendered.documents
    );
    assert_eq!(rendered.documents[0].object["a"], "x\n");
}

#[test]
fn objects_for_control_plane_are_told_apart() {
    let check = |template| {
        render(&chart(&[("templates/t", template)]), "")
            .unwrap()
            .check_objects()
    };
    assert_fails(
        check("{kind: workload, name: web}"),
        &["c/templates/t", "Control Plane"],
    );
    assert!(
        !assert_fails(check("{kind: Pod, metadata: {}}"), &["no apiVersion"])
            .contains("Control Plane")
    );
    assert!(check("{apiVersion: v1, kind: Pod}\n---\n# comment").is_ok());
}

#[test]
fn services_are_removed_before_workloads() {
    let mut kinds = ["Custom", "Namespace", "Deployment", "Service", "Ingress"];
    kinds.sort_by_key(|kind| uninstall_rank(kind));
    assert_eq!(
        kinds,
        ["Ingress", "Service", "Deployment", "Namespace", "Custom"]
    );
}
