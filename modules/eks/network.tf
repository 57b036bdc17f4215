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

  first_is_public = merge(terraform_data.discovered_subnets[*].input...)

  # The subnets of the first apply that still exist. Later ones count only where the VPC had none of their type.
  discovered_subnet_ids = {
    for type, public in { public = true, private = false } : type => try(coalescelist(
      [for id in keys(local.discovered_is_public) : id if try(local.first_is_public[id] == public, false)],
      [for id, is_public in local.discovered_is_public : id if is_public == public && !can(local.first_is_public[id])],
    ), [])
  }

  # Given subnets are keyed by position, since the same apply may be creating them.
  subnets = {
    for type, given in { public = var.public_subnet_ids, private = var.private_subnet_ids } : type => merge(
      { for id in local.discovered_subnet_ids[type] : id => id },
      { for index, id in coalesce(given, []) : "${type}-${index}" => id },
    )
  }
}

# Remembers what the first apply found, so that someone else's change to the VPC changes nothing here.
resource "terraform_data" "discovered_subnets" {
  count            = local.discovers_subnets ? 1 : 0
  input            = local.discovered_is_public
  triggers_replace = data.aws_vpc.this.id

  lifecycle {
    ignore_changes = [input]
  }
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
