# The load balancer controller finds its subnets by these tags, or else by their routes.

locals {
  tags_subnets   = coalesce(var.tag_subnets, local.discovers_subnets)
  tagged_subnets = { for key, id in merge(local.subnets.public, local.subnets.private) : key => id if local.tags_subnets }
  role_tags      = { public = "kubernetes.io/role/elb", private = "kubernetes.io/role/internal-elb" }

  load_balancer_subnet_types = toset([
    for name, ingress in local.ingresses : ingress.public ? "public" : "private" if local.selected["ingress_${name}"]
  ])

  # An internal load balancer gets no public address, so it can live in public subnets, which are all that a default VPC has.
  shares_public_subnets = local.tags_subnets && length(local.subnets.private) == 0

  has_load_balancer_subnets = {
    for type in keys(local.role_tags) :
    type => length(local.subnets[type]) > 0 || (type == "private" && local.shares_public_subnets) || length(try(data.aws_subnets.tagged[type].ids, [])) > 0
  }
}

data "aws_subnets" "tagged" {
  for_each = local.load_balancer_subnet_types

  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.this.id]
  }
  filter {
    name   = "tag-key"
    values = [local.role_tags[each.key]]
  }
}

resource "aws_ec2_tag" "cluster" {
  for_each    = local.tagged_subnets
  resource_id = each.value
  key         = "kubernetes.io/cluster/${var.name}"
  value       = "shared"
}

resource "aws_ec2_tag" "load_balancers" {
  for_each    = local.tagged_subnets
  resource_id = each.value
  key         = contains(keys(local.subnets.public), each.key) ? local.role_tags.public : local.role_tags.private
  value       = "1"
}

resource "aws_ec2_tag" "internal_load_balancers" {
  for_each    = { for key, id in local.subnets.public : key => id if local.shares_public_subnets && contains(local.load_balancer_subnet_types, "private") }
  resource_id = each.value
  key         = local.role_tags.private
  value       = "1"
}
