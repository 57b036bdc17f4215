use serde_json::json;
use testbed::{Chart, Cli, Namespace, Repository};

use super::{WEB, installed, local, message, release, revision, stored_values};
use crate::{connected, tofu};

#[test]
fn a_release_installs_upgrades_and_uninstalls_under_both_clis() {
    let chart = Chart::web()
        .metadata("appVersion", "7")
        .template("NOTES.txt", "Say {{ .Values.message }}.");
    let repository = Repository::serve(&[chart]);
    for cli in Cli::BOTH {
        let ns = Namespace::reserve("lifecycle");
        let tf = connected(cli, &ns);
        let source = format!(
            "repository = \"{}\"\nchart = \"web\"\ncreate_namespace = true\nstore_manifest = true\n",
            repository.url()
        );
        tf.write(release(&format!(
            "{source}set = {{ message = \"one, two\", replicas = 2 }}"
        )));
        tf.apply().assert_contains(format!("Release {ns}/web"));

        let state = tf.attributes(WEB);
        assert_eq!(state["id"], format!("{ns}/web"));
        assert_eq!(
            [
                &state["status"],
                &state["chart_version"],
                &state["app_version"],
                &state["notes"]
            ],
            ["deployed", "1.0.0", "7", "Say one, two."]
        );
        assert!(state["resources"][format!("deployment/{ns}/web")].is_string());
        assert_eq!(
            ns.get("deployment", "web")["status"]["availableReplicas"],
            2
        );
        assert_eq!(
            ns.helm(&["list", "--output=json"]).json()[0]["status"],
            "deployed"
        );
        let downloads = repository.requests().len();
        tf.assert_empty_plan();
        assert_eq!(repository.requests().len(), downloads);

        tf.write(release(&source));
        tf.apply();
        assert_eq!((revision(&tf), message(&ns)), (json!(2), json!("hello")));
        let history = ns.helm(&["history", "web", "--output=json"]).json();
        assert_eq!(
            [&history[0]["status"], &history[1]["status"]],
            ["superseded", "deployed"]
        );

        tf.destroy();
        assert!(!ns.exists("deployment", "web"));
        assert!(ns.select("secret", "owner=helm").is_empty());
    }
}

#[test]
fn releases_share_one_download_of_the_index_and_of_each_chart() {
    let (ns, chart) = (Namespace::new("sources"), Chart::web().version("2.0.0"));
    let (repository, other) = (Repository::serve(&[Chart::web()]), Repository::serve(&[]));
    other.publish(&chart);
    let tf = tofu(&ns);
    tf.file("web.tgz", chart.archive());
    // With a repository, a folder of the chart's name must not shadow it.
    tf.file("web/Chart.yaml", "not: [a chart");
    tf.write(format!(
        r#"
        resource "windlass_helm_release" "indexed" {{
          count      = 3
          name       = "indexed-${{count.index}}"
          namespace  = var.namespace
          repository = "{}"
          chart      = "web"
        }}
        resource "windlass_helm_release" "direct" {{
          for_each  = {{ archive = "./web.tgz", url = "{}" }}
          name      = each.key
          namespace = var.namespace
          chart     = each.value
        }}"#,
        repository.url(),
        other.archive_url(&chart)
    ));
    let plan = tf.plan();
    assert_eq!(
        (repository.count("index.yaml"), repository.count(".tgz")),
        (1, 1)
    );
    plan.apply();
    assert_eq!(repository.count(".tgz"), 1);
    assert_eq!(
        ns.names("deployment"),
        ["archive", "indexed-0", "indexed-1", "indexed-2", "url"]
    );
}

#[test]
fn only_a_change_of_meaning_makes_a_revision() {
    let (ns, tf) = installed(
        "spelling",
        &Chart::web(),
        r#"values = ["message: hi\nreplicas: 2"]"#,
    );
    tf.file("message.txt", "hi");
    tf.write(local(
        "values_object = { replicas = 2 }\nset_file = { message = \"message.txt\" }\ntimeout = 200",
    ));
    tf.apply();
    assert_eq!(revision(&tf), 1);

    tf.file("message.txt", "edited, {in} the file");
    tf.apply();
    assert_eq!(
        (revision(&tf), message(&ns)),
        (json!(2), json!("edited, {in} the file"))
    );

    tf.chart(&Chart::web().without("templates/service.yaml"));
    tf.apply().assert_contains(format!("Service {ns}/web"));
    assert_eq!(revision(&tf), 3);
    assert!(!ns.exists("service", "web"));
}

#[test]
fn the_preview_lists_objects_and_fields() {
    let (ns, tf) = installed("preview", &Chart::web(), "");
    tf.write(local(
        r#"values = [sensitive("{message: from-a-vault, replicas: 3}")]"#,
    ));
    tf.plan()
        .assert_contains("upgrade (to revision 2, since the values differ)")
        .assert_contains(format!("ConfigMap {ns}/web"))
        .assert_contains("data.message")
        .assert_contains("spec.replicas: 1 -> 3")
        .assert_lacks("from-a-vault")
        .assert_lacks(format!("Service {ns}/web"));

    tf.write(local("set = { message = \"plain\" }\npreview = \"full\""));
    tf.plan()
        .assert_contains(r#"data.message: "hello" -> "plain""#);
    tf.write(local("set = { message = \"plain\" }\npreview = \"off\""));
    tf.plan().assert_lacks("Warning");
}

#[test]
fn a_chart_that_renders_differently_each_time_plans_empty() {
    let template = r#"apiVersion: v1
kind: Secret
metadata:
  name: web
  annotations:
    rendered: {{ now | unixEpoch | quote }}
    seen: {{ (lookup "v1" "Namespace" "" .Release.Namespace).metadata.uid | quote }}
stringData:
  password: {{ randAlphaNum 20 }}
  ca: {{ (genCA "web" 1).Cert | quote }}
"#;
    let (ns, tf) = installed(
        "random",
        &Chart::web().template("secret.yaml", template),
        "",
    );
    let secret = ns.get("secret", "web");
    assert_eq!(
        secret["metadata"]["annotations"]["seen"],
        ns.get("namespace", ns.name())["metadata"]["uid"]
    );
    tf.assert_empty_plan();

    tf.write(local("set = { message = \"again\" }"));
    tf.plan().apply();
    assert_ne!(
        ns.get("secret", "web")["data"]["password"],
        secret["data"]["password"]
    );
    tf.assert_empty_plan();
}

#[test]
fn arguments_may_be_unknown_until_the_apply() {
    let ns = Namespace::new("unknown");
    let tf = tofu(&ns);
    tf.chart(&Chart::web());
    let configuration = |input: &str| {
        let source = format!("resource \"terraform_data\" \"source\" {{ input = \"{input}\" }}\n");
        source + &local("set = { message = terraform_data.source.output }")
    };
    tf.write(configuration("first"));
    let plan = tf.plan();
    assert_eq!(plan.after(WEB)["chart_version"], "1.0.0");
    plan.apply();
    tf.write(configuration("second"));
    tf.apply();
    assert_eq!((revision(&tf), message(&ns)), (json!(2), json!("second")));
}

#[test]
fn gvc_sets_no_value_that_the_schema_forbids() {
    let ns = Namespace::new("gvc-schema");
    let tf = tofu(&ns);
    let schema = json!({"type": "object", "additionalProperties": false, "properties": {"word": {"type": "string"}}});
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: strict}}";
    tf.chart(
        &Chart::new("strict")
            .file("values.schema.json", schema.to_string())
            .template("map.yaml", map),
    );
    let write = |values: &str| {
        let arguments = format!(
            "name = \"web\"\ngvc = var.namespace\nchart = \"./charts/strict\"\nvalues = [\"{values}\"]"
        );
        tf.write(format!("resource \"windlass_helm_release\" \"it\" {{\n{arguments}\n}}\ndata \"windlass_helm_template\" \"it\" {{\n{arguments}\n}}"));
    };
    write("word: hello");
    tf.apply();
    tf.assert_empty_plan();
    assert_eq!(stored_values(&ns), json!({"word": "hello"}));

    write("cpln: {org: mine}");
    tf.plan_error().assert_contains("cpln");
}

#[test]
fn gvc_is_the_namespace_and_a_value() {
    let (ns, other) = (Namespace::new("gvc"), Namespace::new("gvc"));
    let tf = tofu(&ns);
    tf.chart(&Chart::web());
    let in_gvc = |gvc: &Namespace| {
        local("").replace("namespace = var.namespace", &format!("gvc = \"{gvc}\""))
    };
    tf.write(in_gvc(&ns));
    tf.apply();
    assert_eq!(stored_values(&ns), json!({"cpln": {"gvc": ns.name()}}));

    tf.write(in_gvc(&other));
    tf.apply().assert_contains("must be replaced");
    assert!(!ns.exists("deployment", "web"));
    assert_eq!(tf.attributes(WEB)["namespace"], other.name());
}

#[test]
fn the_post_renderer_and_patches_edit_what_is_installed() {
    let (ns, tf) = installed(
        "patches",
        &Chart::web(),
        r#"
        postrender  = { binary_path = "/bin/sed", args = ["s/hello/rendered/"] }
        patches     = [{ target = { kind = "Deployment" }, patch = yamlencode({ spec = { minReadySeconds = 1 } }) }]
        labels      = { team = "shop" }
        description = "By Terraform"
        "#,
    );
    assert_eq!(message(&ns), "rendered");
    assert_eq!(ns.get("deployment", "web")["spec"]["minReadySeconds"], 1);
    assert_eq!(ns.select("secret", "team=shop").len(), 1);
    ns.helm(&["history", "web"]).assert_contains("By Terraform");
    tf.assert_empty_plan();

    tf.write(local(""));
    tf.apply();
    assert_eq!(message(&ns), "hello");
    assert!(ns.get("deployment", "web")["spec"]["minReadySeconds"].is_null());
}
