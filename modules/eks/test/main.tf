locals {
  people = {
    cluster_admins = ["alice"]
    trusted_arns   = ["arn:aws:iam::123456789012:role/ci/jobs/deploy"]
    roles          = [{ rolearn = "arn:aws:iam::123456789012:role/ci/jobs/deploy", username = "deploy", groups = ["deployers", "system:masters"] }]
  }

  stand_ins = {
    for key in [
      "vpc_cni", "argocd", "cert_manager", "external_dns", "load_balancer_controller", "ingress_admin", "ingress_default",
      "dashboard", "calico", "ebs_csi", "secrets_store_csi", "cluster_autoscaler", "adot", "fluent_bit",
    ] : key => { chart = "./charts/stand-in" }
  }
}

# Access entries, discovered subnets, and every add-on.
module "full" {
  source = "./eks"

  name               = "full"
  kubernetes_version = "1.34"
  api                = { public = { whitelist = ["203.0.113.0/24"] } }
  authentication     = local.people
  logging            = { host = { enabled = true, data_retention = 30 } }
  overrides          = merge(local.stand_ins, { external_dns = merge(local.stand_ins.external_dns, { namespace = "dns" }) })
  projects           = { shop = { resources = { cpu = "2" }, edit_user_arns = ["arn:aws:iam::123456789012:user/bob"] } }

  node_groups = [
    { name = "default" },
    { name = "batch", instance_type = "m6g.8xlarge", min_count = 0, max_count = 9, max_unavailable = 3, subnets_type = "private" },
  ]

  networking = {
    admin   = { domain = "eu.admin.example.co.uk" }
    default = { domain = "apps.example.co.uk" }
  }
}

resource "aws_vpc" "own" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_subnet" "own" {
  count             = 2
  vpc_id            = aws_vpc.own.id
  cidr_block        = "10.1.${count.index}.0/24"
  availability_zone = ["us-east-1a", "us-east-1b"][count.index]
}

# aws-auth, a network from the same apply, and no add-ons.
module "bare" {
  source = "./eks"

  name               = "bare"
  vpc_id             = aws_vpc.own.id
  private_subnet_ids = aws_subnet.own[*].id
  api                = { public = { enabled = false } }
  node_groups        = [{ name = "default", subnets_type = "private" }]
  authentication     = merge(local.people, { mode = "API_AND_CONFIG_MAP" })
  oidc_providers     = { enable_default_provider = false }
  addons             = { enabled = false }
  overrides          = { vpc_cni = { enabled = false } }
}

# For the changes that name subnets.
data "aws_subnets" "private" {
  filter {
    name   = "cidr-block"
    values = ["172.31.200.0/24", "172.31.201.0/24"]
  }
}

data "aws_subnets" "public" {
  filter {
    name   = "default-for-az"
    values = ["true"]
  }
  filter {
    name   = "availability-zone"
    values = ["us-east-1a", "us-east-1b"]
  }
}

output "full" {
  value = module.full
}
