locals {
  # Through a local value, the look-up below happens in the plan even when the cluster is about to change.
  kubernetes_version = aws_eks_cluster.this.version
}

# EKS never upgrades an add-on by itself. This is the version that it would install on a new cluster.
data "aws_eks_addon_version" "default" {
  for_each           = toset(["kube-proxy", "coredns"])
  addon_name         = each.key
  kubernetes_version = local.kubernetes_version
}

resource "aws_eks_addon" "kube_proxy" {
  cluster_name                = aws_eks_cluster.this.name
  addon_name                  = "kube-proxy"
  addon_version               = data.aws_eks_addon_version.default["kube-proxy"].version
  resolve_conflicts_on_update = "PRESERVE"
  tags                        = var.tags
}

resource "aws_eks_addon" "coredns" {
  cluster_name                = aws_eks_cluster.this.name
  addon_name                  = "coredns"
  addon_version               = data.aws_eks_addon_version.default["coredns"].version
  resolve_conflicts_on_update = "PRESERVE"
  tags                        = var.tags

  depends_on = [aws_eks_node_group.this]
}
