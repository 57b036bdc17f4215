locals {
  # The namespace and service account of each add-on that calls AWS.
  default_accounts = {
    adot                     = { namespace = "system-observability", name = "adot-collector" }
    cert_manager             = { namespace = "system-cert-manager", name = "cert-manager" }
    cluster_autoscaler       = { namespace = "system-cluster-autoscaler", name = "cluster-autoscaler" }
    ebs_csi                  = { namespace = "kube-system", name = "ebs-csi-controller-sa" }
    external_dns             = { namespace = "system-external-dns", name = "external-dns" }
    fluent_bit               = { namespace = "system-logging", name = "fluent-bit" }
    load_balancer_controller = { namespace = "kube-system", name = "aws-lb-controller" }
  }

  has_work = {
    adot         = var.metrics.enabled
    cert_manager = length(local.ingresses) > 0
    fluent_bit   = anytrue([for stream in values(var.logging) : stream.enabled])
  }

  addon_accounts = {
    for key, account in local.default_accounts :
    key => "system:serviceaccount:${coalesce(try(var.overrides[key].namespace, null), account.namespace)}:${account.name}"
    if local.selected[key] && lookup(local.has_work, key, true)
  }

  issuer     = trimprefix(aws_eks_cluster.this.identity[0].oidc[0].issuer, "https://")
  zone_arns  = distinct([for zone in data.aws_route53_zone.ingress : zone.arn])
  log_groups = "arn:${local.partition}:logs:${local.region}:${local.account_id}:log-group:${local.log_group_prefix}"
  write_logs = ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:DescribeLogStreams", "logs:PutLogEvents", "logs:PutRetentionPolicy"]

  edit_records = [
    for _ in range(min(1, length(local.ingresses))) :
    { Action = ["route53:ChangeResourceRecordSets", "route53:ListResourceRecordSets"], Resource = local.zone_arns }
  ]

  addon_statements = {
    adot = [
      { Action = local.write_logs, Resource = "${local.log_groups}/performance:*" },
      { Action = ["ec2:DescribeTags", "ec2:DescribeVolumes", "logs:DescribeLogGroups"], Resource = "*" },
    ]
    cert_manager = concat(local.edit_records, [
      { Action = ["route53:GetChange"], Resource = ["arn:${local.partition}:route53:::change/*"] },
      { Action = ["route53:ListHostedZonesByName"], Resource = ["*"] },
    ])
    cluster_autoscaler = [
      {
        Action = [
          "autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeAutoScalingInstances",
          "autoscaling:DescribeLaunchConfigurations", "autoscaling:DescribeScalingActivities", "autoscaling:DescribeTags",
          "ec2:DescribeImages", "ec2:DescribeInstanceTypes", "ec2:DescribeLaunchTemplateVersions",
          "ec2:GetInstanceTypesFromInstanceRequirements", "eks:DescribeNodegroup",
        ]
        Resource = "*"
      },
      {
        Action    = ["autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup"]
        Resource  = "*"
        Condition = { StringEquals = { "aws:ResourceTag/k8s.io/cluster-autoscaler/${var.name}" = "owned" } }
      },
    ]
    external_dns = concat(local.edit_records, [
      { Action = ["route53:ListHostedZones", "route53:ListResourceRecordSets", "route53:ListTagsForResources"], Resource = ["*"] },
    ])
    fluent_bit = [
      { Action = local.write_logs, Resource = [for group in ["application", "dataplane", "host"] : "${local.log_groups}/${group}:*"] },
    ]
    load_balancer_controller = local.load_balancer_statements
  }
}

resource "aws_iam_role" "addon" {
  for_each = local.addon_accounts
  name     = "${var.name}-${replace(each.key, "_", "-")}"
  tags     = var.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = one(aws_iam_openid_connect_provider.this[*].arn) }
      Condition = { StringEquals = { "${local.issuer}:sub" = each.value, "${local.issuer}:aud" = "sts.amazonaws.com" } }
    }]
  })
}

resource "aws_iam_role_policy" "addon" {
  for_each = setsubtract(keys(local.addon_accounts), ["ebs_csi"])
  name     = replace(each.key, "_", "-")
  role     = aws_iam_role.addon[each.key].name

  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [for statement in local.addon_statements[each.key] : merge(statement, { Effect = "Allow" })]
  })

  # This also puts a removal after the update of whatever depended on it. An add-on that is switched off therefore keeps
  # its rights, and its role, until it has cleaned up and is uninstalled.
  lifecycle {
    create_before_destroy = true
  }
}

# A look-up, since the policy's path is not part of its name.
data "aws_iam_policy" "ebs_csi" {
  count = contains(keys(local.addon_accounts), "ebs_csi") ? 1 : 0
  name  = "AmazonEBSCSIDriverPolicyV2"
}

resource "aws_iam_role_policy_attachment" "ebs_csi" {
  count      = length(data.aws_iam_policy.ebs_csi)
  role       = aws_iam_role.addon["ebs_csi"].name
  policy_arn = data.aws_iam_policy.ebs_csi[0].arn

  lifecycle {
    create_before_destroy = true
  }
}
