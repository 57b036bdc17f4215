locals {
  node_groups = { for group in var.node_groups : group.name => group }

  # A name has at most 63 characters, of which the AWS provider's suffix takes 26.
  node_group_prefixes = { for name in keys(local.node_groups) : name => "${substr("${var.name}-${name}", 0, 36)}-" }

  # Other subnets would replace a group, so it stays in discovered ones until its subnets_type changes.
  kept_node_subnet_ids = {
    for name, group in local.existing_node_groups : name => tolist(group.subnet_ids)
    if length(setintersection(group.subnet_ids, local.discovered_subnet_ids[local.node_groups[name].subnets_type])) > 0
  }

  node_policies = {
    for pair in setproduct(keys(local.node_groups), ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"]) :
    join("/", pair) => { group = pair[0], policy = pair[1] }
  }

  # On Nitro the CNI assigns a prefix of 16 addresses where it would otherwise assign one.
  max_pods = {
    for name, type in data.aws_ec2_instance_type.node : name => min(
      type.maximum_network_interfaces * (type.maximum_ipv4_addresses_per_interface - 1) * (type.hypervisor == "nitro" ? 16 : 1) + 2,
      type.default_vcpus < 30 ? 110 : 250,
    )
  }
}

data "aws_ec2_instance_type" "node" {
  for_each      = local.node_groups
  instance_type = each.value.instance_type
}

resource "aws_iam_role" "node" {
  for_each = local.node_groups
  name     = "${var.name}-node-${each.key}"
  tags     = var.tags

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each   = local.node_policies
  role       = aws_iam_role.node[each.value.group].name
  policy_arn = "${local.managed_policy}/${each.value.policy}"
}

# The instance type is here and not on the group, so that changing it rolls the nodes and does not replace the group.
resource "aws_launch_template" "node" {
  for_each      = local.node_groups
  name          = "${var.name}-${each.key}"
  instance_type = each.value.instance_type
  tags          = var.tags

  # EKS adds the cluster's details to this.
  user_data = base64encode(<<-MIME
    MIME-Version: 1.0
    Content-Type: multipart/mixed; boundary="part"

    --part
    Content-Type: application/node.eks.aws

    apiVersion: node.eks.aws/v1alpha1
    kind: NodeConfig
    spec:
      kubelet:
        config:
          maxPods: ${local.max_pods[each.key]}

    --part--
  MIME
  )

  block_device_mappings {
    device_name = "/dev/xvda"

    ebs {
      volume_size = each.value.disk_size
      volume_type = "gp3"
      encrypted   = true
    }
  }

  # One hop keeps the node's role from pods. The add-ons that need the metadata service are on the host's network.
  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  monitoring {
    enabled = true
  }

  network_interfaces {
    associate_public_ip_address = each.value.subnets_type == "public"
  }

  tag_specifications {
    resource_type = "instance"
    tags          = merge(var.tags, { Name = "${var.name}-${each.key}" })
  }
}

resource "aws_eks_node_group" "this" {
  for_each               = local.node_groups
  cluster_name           = aws_eks_cluster.this.name
  node_group_name_prefix = local.node_group_prefixes[each.key]
  version                = aws_eks_cluster.this.version
  node_role_arn          = aws_iam_role.node[each.key].arn
  subnet_ids             = lookup(local.kept_node_subnet_ids, each.key, values(local.subnets[each.value.subnets_type]))
  ami_type               = contains(data.aws_ec2_instance_type.node[each.key].supported_architectures, "arm64") ? "AL2023_ARM_64_STANDARD" : "AL2023_x86_64_STANDARD"
  tags                   = var.tags

  launch_template {
    id      = aws_launch_template.node[each.key].id
    version = aws_launch_template.node[each.key].latest_version
  }

  scaling_config {
    min_size = each.value.min_count
    max_size = each.value.max_count

    # The autoscaler owns the size, but EKS refuses limits that exclude it.
    desired_size = min(each.value.max_count, max(each.value.min_count, try(local.existing_node_groups[each.key].scaling_config[0].desired_size, 0)))
  }

  update_config {
    max_unavailable = each.value.max_unavailable
  }

  lifecycle {
    create_before_destroy = true

    # A group that version 0.1.0 named keeps its name until something else replaces it.
    ignore_changes = [node_group_name_prefix]

    precondition {
      condition     = length(local.subnets[each.value.subnets_type]) > 0
      error_message = "Node group ${each.key} wants ${each.value.subnets_type} subnets, and there are none. Change its subnets_type, or set ${each.value.subnets_type}_subnet_ids."
    }
  }

  # A node is not ready, and its group's creation does not end, until the CNI and kube-proxy run on it.
  depends_on = [
    aws_iam_role_policy_attachment.node,
    aws_eks_addon.kube_proxy,
    windlass_cluster_addons.cni,
    windlass_cluster_auth.this,
  ]
}
