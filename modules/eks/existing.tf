# What EKS has now under this cluster's name. The plan keeps the parts that the configuration leaves open: the subnets
# that were discovered, and the size that the autoscaler chose.

data "aws_eks_clusters" "all" {}

data "aws_eks_cluster" "existing" {
  count = contains(data.aws_eks_clusters.all.names, var.name) ? 1 : 0
  name  = var.name
}

data "aws_eks_node_groups" "existing" {
  count        = length(data.aws_eks_cluster.existing)
  cluster_name = var.name
}

data "aws_eks_node_group" "existing" {
  for_each        = toset(flatten(data.aws_eks_node_groups.existing[*].names))
  cluster_name    = var.name
  node_group_name = each.key
}

locals {
  existing_cluster = one(data.aws_eks_cluster.existing)

  # The AWS provider appends a timestamp to the prefix, so the newest group comes last. Version 0.1.0 appended nothing.
  node_group_generations = {
    for name, prefix in local.node_group_prefixes : name => [
      for full_name, group in data.aws_eks_node_group.existing : group
      if endswith(group.node_role_arn, "/${var.name}-node-${name}") && can(regex("^(${var.name}-${name}|${prefix}[0-9]{14}.*)$", full_name))
    ]
  }

  existing_node_groups = { for name, groups in local.node_group_generations : name => reverse(groups)[0] if length(groups) > 0 }
}
