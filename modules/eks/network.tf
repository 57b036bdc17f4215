data "aws_vpc" "this" {
  id      = var.vpc_id
  default = var.vpc_id == null ? true : null
}

locals {
  discovers_subnets = var.public_subnet_ids == null && var.private_subnet_ids == null
}

data "aws_subnets" "all" {
  count = local.discovers_subnets ? 1 : 0

  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.this.id]
  }
}

data "aws_subnet" "discovered" {
  for_each = toset(flatten(data.aws_subnets.all[*].ids))
  id       = each.key
}

data "aws_route_tables" "all" {
  count  = local.discovers_subnets ? 1 : 0
  vpc_id = data.aws_vpc.this.id
}

data "aws_route_table" "discovered" {
  for_each       = toset(flatten(data.aws_route_tables.all[*].ids))
  route_table_id = each.key
}

locals {
  # Whether each explicitly associated subnet, and "main" for the rest, routes to an internet gateway.
  routes_to_internet = merge([
    for table in data.aws_route_table.discovered : {
      for association in table.associations :
      (association.main ? "main" : coalesce(association.subnet_id, association.route_table_association_id)) =>
      anytrue([for route in table.routes : startswith(route.gateway_id, "igw-")])
    }
  ]...)

  # EKS refuses a cluster with a subnet in one of these zones, and a default VPC has one in each zone.
  unsupported_zones = ["use1-az3", "usw1-az2", "cac1-az3"]

  discovered_is_public = {
    for id, subnet in data.aws_subnet.discovered :
    id => try(local.routes_to_internet[id], local.routes_to_internet["main"], false)
    if !contains(local.unsupported_zones, subnet.availability_zone_id)
  }

  # Given subnets are keyed by position, since the same apply may be creating them.
  subnets = {
    public = merge(
      { for id, public in local.discovered_is_public : id => id if public },
      { for index, id in coalesce(var.public_subnet_ids, []) : "public-${index}" => id },
    )
    private = merge(
      { for id, public in local.discovered_is_public : id => id if !public },
      { for index, id in coalesce(var.private_subnet_ids, []) : "private-${index}" => id },
    )
  }

  tagged_subnets = {
    for key, id in merge(local.subnets.public, local.subnets.private) : key => id if coalesce(var.tag_subnets, local.discovers_subnets)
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
  key         = contains(keys(local.subnets.public), each.key) ? "kubernetes.io/role/elb" : "kubernetes.io/role/internal-elb"
  value       = "1"
}

resource "aws_security_group" "api" {
  name        = var.name
  description = "The private endpoint of the Kubernetes API"
  vpc_id      = data.aws_vpc.this.id
  tags        = var.tags
}

resource "aws_vpc_security_group_ingress_rule" "api" {
  for_each          = toset(["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"])
  security_group_id = aws_security_group.api.id
  cidr_ipv4         = each.key
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}
