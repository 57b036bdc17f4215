data "aws_caller_identity" "this" {}
data "aws_partition" "this" {}
data "aws_region" "this" {}

locals {
  account_id     = data.aws_caller_identity.this.account_id
  partition      = data.aws_partition.this.partition
  region         = data.aws_region.this.region
  managed_policy = "arn:${local.partition}:iam::aws:policy"
}

resource "aws_iam_role" "cluster" {
  name = var.name
  tags = var.tags

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "eks.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "cluster" {
  role       = aws_iam_role.cluster.name
  policy_arn = "${local.managed_policy}/AmazonEKSClusterPolicy"
}

resource "aws_eks_cluster" "this" {
  name     = var.name
  version  = var.kubernetes_version
  role_arn = aws_iam_role.cluster.arn
  tags     = var.tags

  # The CNI is a Helm release. This also leaves out kube-proxy and CoreDNS, which platform.tf adds.
  bootstrap_self_managed_addons = false

  access_config {
    authentication_mode = var.authentication.mode
    # The provisioner role has this access, so that it does not depend on who ran the first apply.
    bootstrap_cluster_creator_admin_permissions = false
  }

  vpc_config {
    subnet_ids              = concat(values(local.subnets.public), values(local.subnets.private))
    security_group_ids      = [aws_security_group.api.id]
    endpoint_public_access  = var.api.public.enabled
    endpoint_private_access = var.api.private.enabled
    public_access_cidrs     = var.api.public.enabled ? var.api.public.whitelist : null
  }

  lifecycle {
    precondition {
      condition     = length(local.subnets.public) + length(local.subnets.private) >= 2
      error_message = "EKS needs subnets in at least two availability zones."
    }
  }

  depends_on = [aws_iam_role_policy_attachment.cluster, aws_vpc_security_group_ingress_rule.api]
}

resource "aws_iam_openid_connect_provider" "this" {
  count          = var.oidc_providers.enable_default_provider ? 1 : 0
  url            = aws_eks_cluster.this.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
  tags           = var.tags
}
