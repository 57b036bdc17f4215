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

  # Calico needs the CNI to put each pod's address in an annotation. The CNI's resource cannot see that Calico is on.
  cni_values = concat(
    [for values in [{ env = { ANNOTATE_POD_IP = "true" } }] : yamlencode(values) if local.selected.calico],
    try(coalesce(var.overrides["vpc_cni"].values), []),
  )
}

# Nodes need the CNI, and the other add-ons need nodes, so they cannot be one resource.
resource "windlass_cluster_addons" "cni" {
  cluster_name = aws_eks_cluster.this.name
  region       = local.region
  addons       = { enabled = true, only = ["vpc_cni"] }
  overrides    = { vpc_cni = merge(lookup(var.overrides, "vpc_cni", null), { values = local.cni_values }) }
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
        zone_id         = local.zone_ids[name]
        certificate_arn = ingress.tls.enabled ? aws_acm_certificate_validation.ingress[ingress.tls.domain].certificate_arn : null
      })
    })
  })

  lifecycle {
    precondition {
      condition     = !contains(local.load_balancer_subnet_types, "public") || local.has_load_balancer_subnets.public
      error_message = "A public ingress controller needs a public subnet for its load balancer, and there is none. Set public_subnet_ids, or set public = false under networking."
    }
    precondition {
      condition     = !contains(local.load_balancer_subnet_types, "private") || local.has_load_balancer_subnets.private
      error_message = "An internal ingress controller needs a subnet for its load balancer, and there is none. Set private_subnet_ids or tag_subnets, tag a subnet with kubernetes.io/role/internal-elb = 1, or make the controller public with a whitelist."
    }
  }

  # On destroy, controllers need all of these to remove their load balancers, volumes and records.
  depends_on = [
    aws_cloudwatch_log_group.this,
    aws_ec2_tag.cluster,
    aws_ec2_tag.internal_load_balancers,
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
  pod_security       = each.value.pod_security
  admin_user_arns    = each.value.admin_user_arns
  edit_user_arns     = each.value.edit_user_arns
  view_user_arns     = each.value.view_user_arns

  # Deleting a namespace waits for the controllers that release its load balancers and volumes.
  depends_on = [windlass_cluster_addons.this]
}
