//! What cannot be converted exactly stays, and is listed.

use migrate::Depth;

use crate::{Folder, NAMESPACE};

#[track_caller]
fn assert_left(files: &[(&str, &str)], reason: &str) {
    let folder = Folder::with(files);
    let migration = folder.migrate(Depth::Module);
    let left: Vec<_> = migration.left().map(ToString::to_string).collect();
    assert!(
        matches!(&left[..], [only] if only.contains("main.tf:1: ") && only.contains(reason)),
        "{reason}: {left:?}"
    );
    assert_eq!(migration.diff(), "");
}

#[test]
fn an_argument_with_no_exact_counterpart_keeps_its_resource() {
    let named = "yaml_body = \"kind: Role\\nmetadata:\\n  namespace: a\"";
    for (resource_type, body, reason) in [
        ("kubernetes_deployment", "", "by hand"),
        ("kubernetes_ingress", "", "by hand"),
        ("kubernetes_env", "", "windlass_patch"),
        (
            "kubernetes_annotations",
            "template_annotations = {}",
            "`template_annotations`",
        ),
        (
            "kubernetes_secret",
            "metadata { generate_name = \"a-\" }",
            "`generate_name`",
        ),
        (
            "kubernetes_secret",
            "metadata { name = \"a\" }\nbinary_data_wo = {}",
            "`binary_data_wo`",
        ),
        (
            "kubernetes_secret",
            "metadata { name = \"a\" }\nlifecycle { ignore_changes = all }",
            "`all`",
        ),
        (
            "kubernetes_secret",
            "provisioner \"local-exec\" { command = self.id }",
            "`self`",
        ),
        ("helm_release", "reuse_values = true", "`reuse_values`"),
        (
            "helm_release",
            "set = [{ name = \"a\", value = \"1,b=2\" }]",
            "comma",
        ),
        (
            "helm_release",
            "set = [{ name = \"a\", value = \"b\", type = \"literal\" }]",
            "`literal`",
        ),
        (
            "helm_release",
            "set = [{ name = \"a.b\", value = 1 }, { name = \"a\", value = \"null\" }]",
            "order",
        ),
        (
            "helm_release",
            "set_sensitive = [{ name = \"pin\", value = 1234 }]",
            "not a string",
        ),
        (
            "kubectl_manifest",
            "yaml_body = file(\"${path.module}/two.yaml\")",
            "several documents",
        ),
        (
            "kubectl_manifest",
            &format!("{named}\noverride_namespace = \"b\""),
            "`override_namespace`",
        ),
        (
            "kubectl_manifest",
            "yaml_body = var.text\noverride_namespace = \"b\"",
            "`override_namespace`",
        ),
        (
            "kubectl_manifest",
            "yaml_body = var.text\napply_only = true",
            "`apply_only`",
        ),
        (
            "kubernetes_manifest",
            "wait { fields = { \"status.ip\" = \"^10\\\\.\" } }",
            "pattern",
        ),
    ] {
        let block = format!("resource \"{resource_type}\" \"a\" {{\n{body}\n}}\n");
        assert_left(
            &[
                ("main.tf", &block),
                ("two.yaml", "---\nkind: Role\n---\nkind: Role\n"),
            ],
            reason,
        );
    }
}

#[test]
fn a_use_that_cannot_be_rewritten_keeps_the_resource() {
    for (name, text, reason) in [
        (
            "b.tf",
            "\noutput \"b\" { value = kubernetes_namespace.a }",
            "b.tf:2)",
        ),
        (
            "b.tf",
            "output \"b\" { value = kubernetes_namespace.a.metadata[0].uid }",
            "`metadata.0.uid`",
        ),
        (
            "b.tf",
            "output \"b\" { value = kubernetes_namespace.a.metadata[0].labels }",
            "`metadata.0.labels`",
        ),
        (
            "b.tf",
            "resource \"b\" \"b\" {\nlifecycle { replace_triggered_by = [kubernetes_namespace.a.id] }\n}",
            "would replace",
        ),
        ("b.tf", "import { to = kubernetes_namespace.a }", "`import`"),
        (
            "b.tf.json",
            r#"{"locals": {"b": "${kubernetes_namespace.a.id}"}}"#,
            "JSON refers to it",
        ),
        (
            "b.tf.json",
            r#"{"provider": [{"kubernetes": {}}]}"#,
            "configured in a file in JSON",
        ),
        (
            "override.tf",
            "provider \"kubernetes\" { host = \"b\" }",
            "an override file",
        ),
        (
            "b.tf",
            "provider \"kubernetes\" { for_each = var.clusters }",
            "`for_each`",
        ),
    ] {
        assert_left(&[("main.tf", NAMESPACE), (name, text)], reason);
    }
    let release =
        "resource \"helm_release\" \"a\" {}\noutput \"b\" { value = helm_release.a.manifest }";
    assert_left(&[("main.tf", release)], "`store_manifest = true`");
}
