locals {
  addon_keys = [
    "vpc_cni", "argocd", "cert_manager", "external_dns", "load_balancer_controller", "ingress_admin", "ingress_default",
    "dashboard", "calico", "ebs_csi", "secrets_store_csi", "cluster_autoscaler", "adot", "fluent_bit",
  ]

  selected = {
    for key in local.addon_keys : key => coalesce(
      try(var.overrides[key].enabled, null),
      var.addons.enabled && contains(coalesce(var.addons.only, local.addon_keys), key),
    )
  }

  retention_days = [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]

  log_streams = {
    performance = merge(var.metrics, { addon = "adot" })
    application = merge(var.logging.applications, { addon = "fluent_bit" })
    dataplane   = merge(var.logging.dataplane, { addon = "fluent_bit" })
    host        = merge(var.logging.host, { addon = "fluent_bit" })
  }
}

resource "aws_cloudwatch_log_group" "this" {
  for_each          = { for name, stream in local.log_streams : name => stream if stream.enabled && local.selected[stream.addon] }
  name              = "/aws/containerinsights/${var.name}/${each.key}"
  retention_in_days = each.value.data_retention
  tags              = var.tags
}

resource "aws_eks_addon" "kube_proxy" {
  cluster_name = aws_eks_cluster.this.name
  addon_name   = "kube-proxy"
  tags         = var.tags
}

resource "aws_eks_addon" "coredns" {
  cluster_name = aws_eks_cluster.this.name
  addon_name   = "coredns"
  tags         = var.tags

  depends_on = [aws_eks_node_group.this]
}

# Nodes need the CNI, and the other add-ons need nodes, so they cannot be one resource.
resource "windlass_cluster_addons" "cni" {
  cluster_name = aws_eks_cluster.this.name
  region       = local.region
  addons       = { enabled = true, only = ["vpc_cni"] }
  overrides    = { for key, override in var.overrides : key => override if key == "vpc_cni" }
  chart_mirror = var.chart_mirror
  timeout      = var.timeout

  depends_on = [aws_eks_access_policy_association.admin]
}

resource "windlass_cluster_addons" "this" {
  cluster_name = aws_eks_cluster.this.name
  region       = local.region
  vpc_id       = data.aws_vpc.this.id
  addons       = var.addons
  overrides    = merge(var.overrides, { vpc_cni = { enabled = false } })
  chart_mirror = var.chart_mirror
  metrics      = var.metrics
  logging      = var.logging
  role_arns    = { for key, role in aws_iam_role.addon : key => role.arn }
  timeout      = var.timeout

  ingress = merge({ controller = var.networking.controller }, {
    for name, ingress in local.ingresses : name => merge(ingress, {
      tls = merge(ingress.tls, {
        zone_id         = data.aws_route53_zone.ingress[name].zone_id
        certificate_arn = ingress.tls.enabled ? aws_acm_certificate_validation.ingress[ingress.tls.domain].certificate_arn : null
      })
    })
  })

  # On destroy, controllers need all of these to remove their load balancers, volumes and records.
  depends_on = [
    aws_cloudwatch_log_group.this,
    aws_ec2_tag.cluster,
    aws_ec2_tag.load_balancers,
    aws_eks_access_policy_association.admin,
    aws_eks_access_policy_association.principal,
    aws_eks_addon.coredns,
    aws_eks_node_group.this,
    aws_iam_role_policy.addon,
    aws_iam_role_policy_attachment.ebs_csi,
  ]
}

resource "windlass_project" "this" {
  for_each           = var.projects
  name               = each.key
  namespace          = each.value.namespace
  resources          = each.value.resources
  container_defaults = each.value.container_defaults
  admin_user_arns    = each.value.admin_user_arns
  edit_user_arns     = each.value.edit_user_arns
  view_user_arns     = each.value.view_user_arns

  # Deleting a namespace waits for the controllers that release its load balancers and volumes.
  depends_on = [windlass_cluster_addons.this]
}
