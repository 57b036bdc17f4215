//! The resources, data sources and imports that have no peer.

use std::fs;

use serde_json::json;
use testbed::{Repository, repository_root};

use super::objects::{CONFIG_MAPS, PATCH, unstamped};
use super::{Contender, Scenario, counted_block, import_block};
use crate::bench::evidence::Evidence;
use crate::provider::Provider;

const MANY: usize = 50;

/// A resource with a `count`, which is timed through its life and then as an import.
struct Case {
    work: String,
    resource: &'static str,
    count: usize,
    /// The inside of its block.
    body: &'static str,
    evidence: Evidence,
    /// It may use `each.key`.
    import_id: &'static str,
    ground: Option<String>,
}

pub(super) fn all() -> anyhow::Result<Scenario> {
    let certificates = certificates()?;
    let mut contenders = Vec::new();
    for case in cases(&certificates)? {
        contenders.extend([case.lifecycle(), case.import()]);
    }
    let name = r#"metadata = { name = "web-${count.index}", namespace = var.namespace }"#;
    let sources = counted_block("data", "windlass_certificate", MANY, name);
    let found = r#"[for it in data.windlass_certificate.it : 1 if it.spec.secret_name == "tls"]"#;
    let work = format!("{MANY} Certificate data sources");
    let lookups = Contender::reading(&work, Provider::Windlass, &sources, found, MANY);
    contenders.push(lookups.upon(certificates));
    Ok(Scenario::new(Repository::serve(&[]), contenders))
}

fn cases(certificates: &str) -> anyhow::Result<[Case; 6]> {
    Ok([
        Case {
            work: "1 Chall-Manager with etcd".to_owned(),
            resource: "windlass_chall_manager",
            count: 1,
            body: "name = var.namespace\n  etcd_replicas = 3\n  tag = var.stamp",
            evidence: Evidence::Stamped("/apis/apps/v1/deployments", 1),
            import_id: "${var.namespace}",
            ground: None,
        },
        Case {
            work: format!("{MANY} projects"),
            resource: "windlass_project",
            count: MANY,
            body: r#"name = "${var.namespace}-${count.index}"
  admin_user_arns = ["arn:aws:iam::123456789012:user/${var.stamp}"]"#,
            evidence: Evidence::Stamped("/apis/rbac.authorization.k8s.io/v1/rolebindings", MANY),
            import_id: "${var.namespace}-${each.key}",
            ground: None,
        },
        Case {
            work: "500 users in aws-auth".to_owned(),
            resource: "windlass_cluster_auth",
            count: 1,
            body: r#"account_id = "123456789012"
  cluster_admins = [for index in range(500) : "${var.stamp}-${index}"]"#,
            evidence: Evidence::Admitted(500),
            import_id: r#"${join(",", formatlist("arn:aws:iam::123456789012:user/${var.stamp}-%d", range(500)))}"#,
            ground: None,
        },
        Case {
            work: format!("{MANY} patches"),
            resource: "windlass_patch",
            count: MANY,
            body: PATCH,
            evidence: Evidence::Stamped(CONFIG_MAPS, MANY),
            import_id: "v1/ConfigMap/${var.namespace}/object-${each.key}/windlass-patch-bench",
            ground: Some(unstamped()),
        },
        Case {
            work: format!("{MANY} Certificate patches"),
            resource: "windlass_certificate_patch",
            count: MANY,
            body: r#"field_manager = "windlass-patch-bench"
  metadata = { name = "web-${count.index}", namespace = var.namespace }
  spec     = { common_name = var.stamp }"#,
            evidence: Evidence::Stamped("/apis/cert-manager.io/v1/certificates", MANY),
            import_id: "${var.namespace}/web-${each.key}/windlass-patch-bench",
            ground: Some(certificates.to_owned()),
        },
        Case {
            work: "1 controller resource".to_owned(),
            resource: "windlass_namespaced_controller_resource",
            count: 1,
            body: r#"wait = false
  metadata = { name = "cnrm-controller-manager", namespace = var.namespace, labels = { stamp = var.stamp } }
  spec     = { containers = [{ name = "manager", resources = { limits = { memory = "1Gi" } } }] }"#,
            evidence: Evidence::Stamped(
                "/apis/customize.core.cnrm.cloud.google.com/v1beta1/namespacedcontrollerresources",
                1,
            ),
            import_id: "${var.namespace}/cnrm-controller-manager",
            ground: Some(definition(
                "customize.core.cnrm.cloud.google.com_namespacedcontrollerresources",
            )?),
        },
    ])
}

impl Case {
    fn main(&self) -> String {
        counted_block("resource", self.resource, self.count, self.body)
    }

    fn lifecycle(&self) -> Contender {
        Contender {
            grounds: self.ground.iter().cloned().collect(),
            ..Contender::new(
                &self.work,
                Provider::Windlass,
                self.main(),
                self.count,
                self.evidence,
            )
        }
    }

    fn import(&self) -> Contender {
        let address = format!("{}.it", self.resource);
        let block = import_block(&address, self.count, self.import_id);
        self.lifecycle().upon(self.main()).importing(block)
    }
}

/// A configuration that installs one of the CRDs among the test fixtures.
fn definition(name: &str) -> anyhow::Result<String> {
    let path =
        fs::canonicalize(repository_root().join(format!("tests/fixtures/crds/{name}.yaml")))?;
    Ok(format!(
        "resource \"windlass_manifest\" \"crd\" {{\n  yaml = file({})\n}}\n",
        json!(path)
    ))
}

fn certificates() -> anyhow::Result<String> {
    Ok(format!(
        r#"{}
resource "windlass_manifest" "certificates" {{
  wait       = false
  depends_on = [windlass_manifest.crd]
  yaml = join("---\n", [for index in range({MANY}) : yamlencode({{
    apiVersion = "cert-manager.io/v1"
    kind       = "Certificate"
    metadata   = {{ name = "web-${{index}}", namespace = var.namespace }}
    spec       = {{ secretName = "tls", dnsNames = ["example.com"], issuerRef = {{ name = "own" }} }}
  }})])
}}
"#,
        definition("cert-manager.io_certificates")?
    ))
}
