//! Changes every variable after the first apply, with the override files in `modules/eks/test/changes`.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use serde_json::{Value, json};
use testbed::{Plan, Workspace, items, repository_root, text};

use super::{fixture, full, trusted_by};

/// The resource types that hold data or nodes.
const STATEFUL: [&str; 5] = [
    "aws_cloudwatch_log_group",
    "aws_eks_cluster",
    "aws_eks_node_group",
    "windlass_cluster_addons",
    "windlass_project",
];
const SUCCESSOR_FIRST: &str = "create, delete";

pub(super) fn check(tf: &Workspace, announce: impl Fn(&str)) -> Result<()> {
    let mut changes = String::new();
    let mut change = |name: &str, step: &str| {
        announce(step);
        let text = fixture(&format!("changes/{name}.tf"))?;
        tf.file("main_override.tf", &text);
        changes += &text;
        anyhow::Ok(())
    };

    change("refused", "What cannot work fails in the plan")?;
    tf.plan_error()
        .assert_contains("OIDC provider: adot, cert_manager")
        .assert_contains("EKS cannot move it")
        .assert_contains("cannot go back to aws-auth")
        .assert_contains("An internal ingress controller needs a subnet");

    change("replacing", "A node group gets its successor first")?;
    check_replacements(&tf.plan());

    change(
        "subnets",
        "Naming subnets replaces only the groups that move",
    )?;
    check_named_subnets(&tf.plan());

    change("in-place", "Every other change keeps data and nodes")?;
    let plan = tf.plan();
    assert_eq!(stateful_deletions(&plan), BTreeMap::new());
    check_removal_order(&plan.apply().text());
    check_changed_in_place(tf);

    for variable in variables()? {
        assert!(
            changes.contains(&format!("\n  {variable} ")),
            "no file in modules/eks/test/changes changes {variable}"
        );
    }
    Ok(())
}

fn variables() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for file in ["variables-cluster.tf", "variables-platform.tf"] {
        let text = fs::read_to_string(repository_root().join("modules/eks").join(file))?;
        let declared = text
            .lines()
            .filter_map(|line| line.strip_prefix("variable \"")?.strip_suffix("\" {"));
        names.extend(declared.map(str::to_owned));
    }
    Ok(names)
}

/// The actions, by address, of the stateful resources that the plan deletes or replaces.
fn stateful_deletions<'a>(plan: &'a Plan<'_>) -> BTreeMap<&'a str, String> {
    let deletion = |resource: &'a Value| {
        let actions: Vec<_> = items(&resource["change"]["actions"])
            .iter()
            .map(text)
            .collect();
        (STATEFUL.contains(&text(&resource["type"])) && actions.contains(&"delete"))
            .then(|| (text(&resource["address"]), actions.join(", ")))
    };
    items(&plan.json()["resource_changes"])
        .iter()
        .filter_map(deletion)
        .collect()
}

const DEFAULT_GROUP: &str = r#"module.full.aws_eks_node_group.this["default"]"#;
const BATCH_GROUP: &str = r#"module.full.aws_eks_node_group.this["batch"]"#;

fn check_replacements(plan: &Plan<'_>) {
    let replaced = [
        DEFAULT_GROUP,
        BATCH_GROUP,
        "module.bare.aws_eks_cluster.this",
        r#"module.bare.aws_eks_node_group.this["default"]"#,
    ];
    assert_eq!(
        stateful_deletions(plan),
        replaced
            .map(|address| (address, SUCCESSOR_FIRST.to_owned()))
            .into()
    );

    // The successor needs a name of its own, and as many nodes as the autoscaler gave its predecessor.
    let successor = plan.after(BATCH_GROUP);
    assert_eq!(successor["node_group_name"], Value::Null);
    assert_eq!(successor["scaling_config"][0]["desired_size"], 7);
}

fn check_named_subnets(plan: &Plan<'_>) {
    assert_eq!(
        stateful_deletions(plan),
        [(DEFAULT_GROUP, SUCCESSOR_FIRST.to_owned())].into()
    );
}

/// An add-on that is switched off keeps its rights until it is uninstalled.
fn check_removal_order(log: &str) {
    let uninstalled = log.find("module.full.windlass_cluster_addons.this: Modifications complete");
    for resource in [
        r#"aws_iam_role.addon["load_balancer_controller"]"#,
        r#"aws_iam_role_policy.addon["load_balancer_controller"]"#,
        r#"aws_iam_role_policy.addon["external_dns"]"#,
        "aws_iam_role_policy_attachment.ebs_csi[0]",
    ] {
        let removed = log.find(&format!("module.full.{resource}: Destroying"));
        assert!(
            uninstalled.is_some() && uninstalled < removed,
            "{resource} did not outlive its add-on:\n{log}"
        );
    }
}

fn check_changed_in_place(tf: &Workspace) {
    for addon in ["kube_proxy", "coredns"] {
        assert_eq!(
            tf.attributes(&format!("module.full.aws_eks_addon.{addon}"))["addon_version"],
            "v1.35.0"
        );
    }
    let group = |name| full(tf, "aws_eks_node_group.this", name);
    assert_eq!(group("default")["version"], "1.35");
    assert_eq!(
        group("default")["scaling_config"],
        json!([{"min_size": 3, "max_size": 4, "desired_size": 3}])
    );
    assert_eq!(
        group("batch")["scaling_config"],
        json!([{"min_size": 0, "max_size": 4, "desired_size": 4}])
    );
    assert_eq!(
        full(tf, "aws_cloudwatch_log_group.this", "host")["retention_in_days"],
        30
    );
    assert_eq!(trusted_by(tf, "provisioner").len(), 2);
}
