use testbed::{Chart, Cli, Namespace, Repository};

use super::local;
use crate::{offline, tofu};

/// Each resource's arguments, and what its error must say.
fn assert_all_refused(tf: &testbed::Workspace, cases: &[(&str, &[&str])]) {
    let resources = cases.iter().enumerate().map(|(index, (arguments, _))| {
        format!("resource \"windlass_helm_release\" \"case{index}\" {{\n{arguments}\n}}\n")
    });
    tf.write(resources.collect::<String>());
    let output = tf.run(&["plan", "-json"]);
    let lines = output
        .stdout
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok());
    let diagnostics: Vec<serde_json::Value> = lines.collect();
    for (index, (arguments, expected)) in cases.iter().enumerate() {
        let address = format!("windlass_helm_release.case{index}");
        let error = (diagnostics.iter().map(|line| &line["diagnostic"]))
            .find(|found| found["severity"] == "error" && found["address"] == address)
            .unwrap_or_else(|| panic!("no error for {arguments}:\n{}", output.text()));
        let said = format!(
            "{} {} {}",
            error["summary"], error["detail"], error["snippet"]["code"]
        );
        for words in *expected {
            assert!(said.contains(words), "{words:?} is missing from {said}");
        }
    }
}

#[test]
fn wrong_arguments_are_refused_on_their_line() {
    assert_all_refused(
        &offline(Cli::Tofu),
        &[
            ("chart = \"c\"\nname = \"Not_A_Name\"", &["name = ", "53"]),
            (
                "chart = \"c\"\nname = \"a\"\nnamespace = \"a\"\ngvc = \"b\"",
                &["gvc = ", "Remove one"],
            ),
            (
                "chart = \"c\"\nname = \"a\"\nlabels = { status = \"x\" }",
                &["labels = ", "reserves"],
            ),
            (
                "chart = \"c\"\nname = \"a\"\non_drift = \"forget\"",
                &["on_drift = ", "repair"],
            ),
            (
                "chart = \"c\"\nname = \"a\"\npatches = [{ patch = \"[{op: leap}]\" }]",
                &["patches = ", "patch"],
            ),
            (
                "chart = \"c\"\nname = \"a\"\nrepository_password = \"first\"\nrepository_password_wo = \"second\"",
                &["repository_password_wo = ", "Two repository passwords"],
            ),
        ],
    );
}

#[test]
fn what_cannot_be_installed_is_refused_by_the_plan() {
    let ns = Namespace::new("bad-input");
    let repository = Repository::serve(&[Chart::web()]);
    let tf = tofu(&ns);
    tf.set("repository", repository.url());
    tf.set("nowhere", format!("{}/nowhere", repository.url()));
    tf.chart(&Chart::web());
    tf.chart(&Chart::new("broken").template("a.yaml", "kind: A\nb: {{ .Values.no.such }}"));
    tf.chart(&Chart::new("cpln").template("a.yaml", "kind: workload\nname: web"));
    tf.chart(&Chart::new("endless").template(
        "a.yaml",
        r#"{{ define "a" }}{{ tpl "{{ include \"a\" . }}" . }}{{ end }}{{ include "a" . }}"#,
    ));
    tf.chart(&Chart::new("huge").template("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: {{ randAlphaNum 1200000 }} }"));
    tf.chart(&Chart::new("typed").file(
        "values.schema.json",
        r#"{"properties": {"port": {"type": "integer"}}}"#,
    ));
    assert_all_refused(
        &tf,
        &[
            (
                "name = \"a\"\nrepository = var.repository\nchart = \"wbe\"",
                &["chart = ", "wbe"],
            ),
            (
                "name = \"a\"\nrepository = var.repository\nchart = \"web\"\nversion = \"9\"",
                &["version = ", "1.0.0"],
            ),
            (
                "name = \"a\"\nrepository = var.nowhere\nchart = \"web\"",
                &["repository = ", "index.yaml"],
            ),
            (
                "name = \"a\"\nchart = \"./charts/none\"",
                &["chart = ", "charts/none"],
            ),
            (
                "name = \"a\"\nchart = \"./charts/web\"\nvalues = [\"a: 1\\n b: 2\"]",
                &["values = ", "line 2"],
            ),
            (
                "name = \"a\"\nchart = \"./charts/web\"\nset_file = { a = \"none.txt\" }",
                &["set_file = ", "none.txt"],
            ),
            (
                "name = \"a\"\nchart = \"./charts/broken\"",
                &["broken/templates/a.yaml:2"],
            ),
            (
                "name = \"a\"\nchart = \"./charts/cpln\"",
                &["Control Plane"],
            ),
            (
                "name = \"a\"\nchart = \"./charts/endless\"",
                &["endless/templates/a.yaml"],
            ),
            ("name = \"a\"\nchart = \"./charts/huge\"", &["too large"]),
            (
                "name = \"a\"\nchart = \"./charts/typed\"\nset = { port = \"http\" }",
                &["port", "integer"],
            ),
        ],
    );
}

#[test]
fn an_apply_without_a_cluster_says_how_to_name_one() {
    let tf = offline(Cli::Tofu);
    tf.chart(&Chart::web());
    tf.write(local("").replace("var.namespace", "\"web\""));
    tf.apply_error()
        .assert_contains("no cluster is configured")
        .assert_contains("config_path");
    assert!(tf.addresses().is_empty());
}
