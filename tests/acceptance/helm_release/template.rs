use testbed::{Chart, Cli, Program, image};

use crate::offline;

#[test]
fn the_data_source_gives_what_helm_template_prints() {
    let seen = r#"apiVersion: v1
kind: Secret
metadata:
  name: seen
stringData:
  version: {{ .Capabilities.KubeVersion.Version }}
  widgets: {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" | quote }}
  password: {{ .Values.password }}
"#;
    let chart = Chart::web()
        .template("seen.yaml", seen)
        .file("crds/widget.yaml", "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: widgets.example.com\n")
        .hook("migrate", "pre-install", image::READY);
    let tf = offline(Cli::Tofu);
    tf.chart(&chart);
    tf.write(
        r#"
        data "windlass_helm_template" "web" {
          for_each      = { whole = [], part = ["templates/seen.yaml"] }
          name          = "web"
          namespace     = "shop"
          chart         = "./charts/web"
          set_sensitive = { password = "hunter2" }
          kube_version  = "1.33.1"
          api_versions  = ["example.com/v1/Widget"]
          include_crds  = true
          show_only     = each.value
        }
        output "manifests" {
          value     = { for key, chart in data.windlass_helm_template.web : key => chart.manifest }
          sensitive = true
        }"#,
    );
    tf.apply().assert_lacks("hunter2");

    for (key, selection) in [
        ("whole", None),
        ("part", Some("--show-only=templates/seen.yaml")),
    ] {
        let mut helm = Program::Helm.command();
        helm.current_dir(tf.path())
            .args([
                "template",
                "web",
                "./charts/web",
                "--namespace=shop",
                "--set=password=hunter2",
            ])
            .args([
                "--kube-version=1.33.1",
                "--api-versions=example.com/v1/Widget",
                "--include-crds",
            ])
            .args(selection);
        assert_eq!(
            tf.output("manifests")[key],
            testbed::run(helm).assert_success().stdout
        );
    }
}
