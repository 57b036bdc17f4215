//! What the first apply of `modules/eks/test/main.tf` makes.

use serde_json::{Value, json};
use testbed::{Cluster, Workspace};

use super::{full, trusted_by};

pub(super) fn check(tf: &Workspace, cluster: &Cluster) {
    check_order(tf);
    check_network_and_nodes(tf);
    check_access(tf, cluster);
    check_addons(tf, cluster);
}

/// No mock shows a node waiting for its CNI, or a controller that has lost its role. State holds
/// each resource's transitive dependencies: the order of creation, and reversed of destruction.
fn check_order(tf: &Workspace) {
    let state = tf.state();
    let follows = |module: &str, later: &str, earlier: &str| {
        let resources = state["resources"].as_array().into_iter().flatten();
        let resource = resources
            .filter(|resource| resource["module"] == format!("module.{module}"))
            .find(|resource| {
                later.split_once('.').is_some_and(|(kind, name)| {
                    resource["type"] == kind && resource["name"] == name
                })
            });
        let dependencies =
            resource.and_then(|resource| resource["instances"][0]["dependencies"].as_array());
        assert!(dependencies.is_some(), "there is no {later}");
        dependencies.is_some_and(|all| all.contains(&json!(format!("module.{module}.{earlier}"))))
    };
    let (cni, addons, nodes) = (
        "windlass_cluster_addons.cni",
        "windlass_cluster_addons.this",
        "aws_eks_node_group.this",
    );
    let access = "aws_eks_access_policy_association.admin";
    assert!(
        !follows("full", cni, nodes),
        "the CNI waits for nodes, which wait for it"
    );
    assert!(follows("bare", nodes, "windlass_cluster_auth.this"));
    assert!(follows("bare", "windlass_cluster_auth.this", access));
    for (later, earlier) in [
        (cni, access),
        (nodes, cni),
        (nodes, "aws_eks_addon.kube_proxy"),
        (nodes, "aws_iam_role_policy_attachment.node"),
        ("aws_eks_addon.coredns", nodes),
        (addons, nodes),
        (addons, access),
        (addons, "aws_acm_certificate_validation.ingress"),
        (addons, "aws_cloudwatch_log_group.this"),
        (addons, "aws_eks_access_entry.principal"),
        (addons, "aws_eks_addon.coredns"),
        (addons, "aws_iam_openid_connect_provider.this"),
        (addons, "aws_iam_role.addon"),
        (addons, "aws_iam_role_policy.addon"),
        (addons, "aws_iam_role_policy_attachment.ebs_csi"),
        ("windlass_project.this", addons),
    ] {
        assert!(
            follows("full", later, earlier),
            "{later} does not follow {earlier}"
        );
    }
}

fn check_network_and_nodes(tf: &Workspace) {
    let subnets = &tf.output("full")["subnet_ids"];
    let count = |kind: &str| subnets[kind].as_array().map(Vec::len);
    // The default VPC has six, of which EKS refuses one.
    assert_eq!((count("public"), count("private")), (Some(5), Some(2)));

    let private = subnets["private"][0].as_str().unwrap_or_default();
    assert_eq!(
        full(tf, "aws_ec2_tag.load_balancers", private)["key"],
        "kubernetes.io/role/internal-elb"
    );

    let usual = full(tf, "aws_eks_node_group.this", "default");
    assert_eq!(
        usual["scaling_config"],
        json!([{"min_size": 1, "max_size": 2, "desired_size": 1}])
    );
    let batch = full(tf, "aws_eks_node_group.this", "batch");
    assert_eq!(batch["scaling_config"][0]["min_size"], 0);
    assert_eq!(batch["update_config"][0]["max_unavailable"], 3);
    assert_eq!(batch["ami_type"], "AL2023_ARM_64_STANDARD");
    assert_eq!(batch["subnet_ids"], subnets["private"]);
    let interfaces = &full(tf, "aws_launch_template.node", "batch")["network_interfaces"];
    assert_eq!(interfaces[0]["associate_public_ip_address"], "false");

    // The longest public zone that holds the domain, label by label.
    assert_eq!(
        full(tf, "data.aws_route53_zone.ingress", "admin")["name"],
        "admin.example.co.uk"
    );
    assert_eq!(
        full(tf, "data.aws_route53_zone.ingress", "default")["name"],
        "example.co.uk"
    );
}

fn check_access(tf: &Workspace, cluster: &Cluster) {
    let [alice, bob, deploy] = ["user/ops/alice", "user/bob", "role/ci/jobs/deploy"]
        .map(|name| format!("arn:aws:iam::123456789012:{name}"));
    assert_eq!(
        full(tf, "aws_eks_access_entry.principal", &bob)["user_name"],
        bob
    );
    assert_eq!(
        full(tf, "aws_eks_access_entry.principal", &deploy)["kubernetes_groups"],
        json!(["deployers"])
    );
    assert_eq!(
        full(
            tf,
            "aws_iam_role_policy_attachment.describe_cluster",
            &deploy
        )["role"],
        "deploy"
    );
    for admin in [&alice, &deploy] {
        let policy = &full(tf, "aws_eks_access_policy_association.principal", admin)["policy_arn"];
        assert_eq!(
            policy,
            "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
        );
    }
    let caller = tf.attributes("module.full.data.aws_caller_identity.this")["arn"].clone();
    for role in ["provisioner", "cluster-admin"] {
        assert_eq!(
            trusted_by(tf, role),
            [json!(deploy), json!(alice), caller.clone()]
        );
    }
    let aws_auth = cluster.within("kube-system").get("configmap", "aws-auth")["data"].to_string();
    assert!(
        aws_auth.contains(&alice) && aws_auth.contains(":role/deploy"),
        "{aws_auth}"
    );
    assert_eq!(
        cluster.within("shop").get("rolebinding", "edit")["subjects"][0]["name"],
        bob
    );
}

/// The module and the provider each know the service accounts, and have to agree.
fn check_addons(tf: &Workspace, cluster: &Cluster) {
    let outputs = tf.output("full");
    assert_eq!(
        outputs["releases"].as_object().map(serde_json::Map::len),
        Some(14)
    );
    let roles = outputs["addon_role_arns"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    assert_eq!(roles.len(), 7);
    for (key, arn) in &roles {
        let release = &outputs["releases"][key];
        let values = crate::addons::values_of(cluster, release);
        let parents = [&values, &values["controller"], &values["rbac"]];
        let account = parents
            .iter()
            .find_map(|parent| parent.get("serviceAccount"))
            .unwrap_or(&Value::Null);
        assert_eq!(&account["annotations"]["eks.amazonaws.com/role-arn"], arn);

        let [namespace, name] =
            [&release["namespace"], &account["name"]].map(|text| text.as_str().unwrap_or_default());
        let trust = full(tf, "aws_iam_role.addon", key)["assume_role_policy"].to_string();
        assert!(
            trust.contains(&format!("system:serviceaccount:{namespace}:{name}\\\"")),
            "{key}: {trust}"
        );
        assert!(trust.contains(":aud"), "{key}: {trust}");
    }
    let cni = crate::addons::values_of(cluster, &outputs["releases"]["vpc_cni"]);
    assert_eq!(cni["env"]["ANNOTATE_POD_IP"], "true");
    let ingress = crate::addons::values_of(cluster, &outputs["releases"]["ingress_default"]);
    let certificate =
        &ingress["service"]["annotations"]["service.beta.kubernetes.io/aws-load-balancer-ssl-cert"];
    assert_eq!(
        certificate,
        &full(tf, "aws_acm_certificate.ingress", "apps.example.co.uk")["arn"]
    );
    assert_eq!(
        full(tf, "aws_cloudwatch_log_group.this", "host")["retention_in_days"],
        30
    );
}
