data "aws_caller_identity" "this" {}
data "aws_partition" "this" {}
data "aws_region" "this" {}

locals {
  account_id     = data.aws_caller_identity.this.account_id
  partition      = data.aws_partition.this.partition
  region         = data.aws_region.this.region
  managed_policy = "arn:${local.partition}:iam::aws:policy"

  # EKS refuses a later subnet in a zone that the cluster did not start with, so discovery chooses only once.
  cluster_subnet_ids = (
    local.discovers_subnets && local.existing_cluster != null
    ? tolist(local.existing_cluster.vpc_config[0].subnet_ids)
    : concat(values(local.subnets.public), values(local.subnets.private))
  )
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
    subnet_ids              = local.cluster_subnet_ids
    security_group_ids      = [aws_security_group.api.id]
    endpoint_public_access  = var.api.public.enabled
    endpoint_private_access = var.api.private.enabled
    public_access_cidrs     = var.api.public.enabled ? var.api.public.whitelist : null
  }

  lifecycle {
    precondition {
      condition     = length(distinct([for id in local.cluster_subnet_ids : try(data.aws_subnet.discovered[id].availability_zone_id, id)])) >= 2
      error_message = "EKS needs subnets in at least two availability zones."
    }
    precondition {
      condition     = alltrue([for cluster in data.aws_eks_cluster.existing : cluster.vpc_config[0].vpc_id == data.aws_vpc.this.id])
      error_message = "A cluster of this name exists in another VPC, and EKS cannot move it. Put vpc_id back, or create a cluster with another name."
    }
    precondition {
      condition     = !local.uses_aws_auth || try(local.existing_cluster.access_config[0].authentication_mode, null) != "API"
      error_message = "The cluster uses access entries alone, and EKS cannot go back to aws-auth. Set authentication.mode to \"API\"."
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
