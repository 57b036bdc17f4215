#![cfg(test)]

use std::fs;
use std::path::Path;

use helm_chart::{Chart, Values, record_digest};
use serde_json::json;

use crate::fixtures::{CHART_YAML, archive, assert_fails, chart, render, values};

const PARENT: &str = r#"{apiVersion: v2, name: c, version: 1.0.0, dependencies: [
    {name: s, version: ">=1", repository: "file://../s", tags: [a], import-values: [x]}]}"#;

/// Written by `helm dependency update` for `PARENT`.
const LOCK: &str = r#"
dependencies: [{name: s, repository: "file://../s", version: 1.2.0}]
digest: sha256:399a66003979618a5ca39d3f1ede6eb8df8814e9c994a215a1cc63ef8fd71e4b
generated: "2027-01-02T10:12:33.223326633Z"
"#;

fn load_folder(files: &[(&str, &str)]) -> Result<Chart, helm_chart::Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("Chart.yaml", CHART_YAML)].iter().chain(files) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Chart::load(folder.path())
}

fn subchart(version: &str) -> Chart {
    chart(&[
        ("Chart.yaml", &format!("{{name: s, version: {version}}}")),
        ("values.yaml", "a: 1"),
    ])
}

#[test]
fn helmignore_leaves_files_out() {
    let rules = "\u{FEFF}# note\r\n*.bak\r\n/top\r\nbuild/\r\nd/[x-y]?\r\n";
    let names = [
        "a/b.bak",
        "top",
        "a/top",
        "a/build/x",
        "build",
        "d/x1",
        "d/z1",
        "templates/.swap",
    ];
    let files: Vec<_> = names
        .iter()
        .map(|name| (*name, ""))
        .chain([(".helmignore", rules)])
        .collect();
    let record = load_folder(&files)
        .unwrap()
        .record(&Values::default())
        .unwrap();
    let kept: Vec<_> = record["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| &file["name"])
        .collect();
    assert_eq!(kept, [".helmignore", "a/top", "build", "d/z1"]);
    assert!(record["templates"].is_null());
}

#[test]
fn faults_name_their_file() {
    assert_fails(
        load_folder(&[(".helmignore", "a\n**/b")]),
        &[".helmignore: line 2", "**"],
    );
    assert_fails(
        load_folder(&[(".helmignore", "!keep")]),
        &["Chart.yaml is missing", ".helmignore"],
    );
    let broken = [
        ("charts/s/Chart.yaml", CHART_YAML),
        ("charts/s/values.yaml", "a: 1\n---\nb: c: d"),
    ];
    assert_fails(
        load_folder(&broken),
        &["charts/s: values.yaml", "line 3, column 5"],
    );
    assert_fails(
        Chart::load(Path::new("no-such-chart")),
        &["cannot read no-such-chart"],
    );
    assert_fails(
        Chart::from_archive(b"<html>not found</html>"),
        &["not a chart archive"],
    );
}

#[test]
fn the_digest_follows_content_and_not_packaging() {
    let sub = "{name: s, version: 1.0.0}";
    let folder = |template| {
        load_folder(&[
            ("charts/s/Chart.yaml", sub),
            ("charts/s/templates/a", template),
        ])
        .unwrap()
    };
    let packed_sub = archive(&[("s/templates/a", b"one"), ("s/Chart.yaml", sub.as_bytes())]);
    let rewritten = b"apiVersion: v2\nname: c\nversion: 1.0.0\n";
    let packed = archive(&[
        ("c/charts/s-1.0.0.tgz", &packed_sub),
        ("c\\Chart.yaml", rewritten),
    ]);
    assert_eq!(
        folder("one").digest(),
        Chart::from_archive(&packed).unwrap().digest()
    );
    assert_ne!(folder("one").digest(), folder("two").digest());
}

#[test]
fn digests_kept_in_state_do_not_change() {
    let chart =
        chart(&[("values.yaml", "a: 1"), ("templates/a", "b")]).with_dependency(subchart("1.0.0"));
    assert_eq!(
        chart.digest(),
        "sha256:b302e0948cecea300fef3b79e1b52c5b5a8df2c8f12373a7df8961e7725b9e25"
    );
    assert_eq!(
        values("b: [1.0, x]\na: 1.5").digest(),
        "sha256:26b8f4c6a22f8c2ff8414135079d6506f60236f231b504c1f7c3ba8876674bc2"
    );
}

#[test]
fn a_fetched_dependency_takes_the_place_of_a_stale_one() {
    let parent = chart(&[("Chart.yaml", PARENT)]);
    assert_eq!(parent.missing_dependencies()[0].name, "s");
    assert_fails(
        render(&parent, ""),
        &["missing from its charts/ folder: s", "dependency_update"],
    );
    let filled = parent
        .with_dependency(subchart("0.9.0"))
        .with_dependency(subchart("1.2.0"));
    assert!(filled.missing_dependencies().is_empty());
    assert_eq!(
        filled
            .subcharts()
            .iter()
            .map(|sub| &sub.metadata().version)
            .collect::<Vec<_>>(),
        ["1.2.0"]
    );
}

#[test]
fn a_lock_is_current_only_for_the_same_declarations() {
    assert!(chart(&[("Chart.yaml", PARENT), ("Chart.lock", LOCK)]).lock_is_current());
    assert!(
        !chart(&[
            ("Chart.yaml", &PARENT.replace(">=1", ">=2")),
            ("Chart.lock", LOCK)
        ])
        .lock_is_current()
    );
}

#[test]
fn a_record_holds_enabled_dependencies_and_their_defaults() {
    let chart =
        chart(&[("Chart.yaml", PARENT), ("templates/t", "x")]).with_dependency(subchart("1.2.0"));
    let record = chart.record(&Values::default()).unwrap();
    assert_eq!(record["values"], json!({"s": {"a": 1, "global": {}}}));
    assert_eq!(
        record["templates"],
        json!([{"name": "templates/t", "data": "eA=="}])
    );
    let dependency = &record["metadata"]["dependencies"][0];
    assert_eq!(dependency["enabled"], true);
    assert_eq!(
        dependency["import-values"],
        json!([{"child": "exports.x", "parent": "."}])
    );

    let mut by_helm = record.clone();
    by_helm["templates"][0]["modtime"] = json!("2026-01-01T00:00:00Z");
    by_helm["values"]["unset"] = json!(null);
    let digest = |chart: &serde_json::Value| record_digest(chart, &Values::default());
    assert_eq!(digest(&by_helm), digest(&record));
    let disabled = chart.record(&values("tags: {a: false}")).unwrap();
    assert!(disabled["metadata"]["dependencies"].is_null());
    assert_ne!(digest(&disabled), digest(&record));
}
