# Every add-on, on an EKS cluster whose roles and certificate exist already. modules/eks creates those too.

terraform {
  required_providers {
    windlass = { source = "terraform.local/windlass/windlass" }
  }
}

variable "kubeconfig" {
  description = "The path of the cluster's kubeconfig."
  type        = string
}

variable "chart_mirror" {
  description = "A repository or folder that has every chart."
  type        = string
  default     = null
}

variable "controller" {
  description = "\"traefik\" or \"nginx\"."
  type        = string
  default     = "traefik"
}

provider "windlass" {
  config_path = var.kubeconfig
}

locals {
  certificate_arn = "arn:aws:acm:eu-west-1:123456789012:certificate/11111111-2222-3333-4444-555555555555"
  tls             = { certificate_arn = local.certificate_arn, zone_id = "Z0123456789ABCDEFGHIJ" }

  with_roles = ["adot", "cert_manager", "cluster_autoscaler", "ebs_csi", "external_dns", "fluent_bit", "load_balancer_controller", "vpc_cni"]
}

resource "windlass_cluster_addons" "all" {
  cluster_name = "shop"
  region       = "eu-west-1"
  vpc_id       = "vpc-0123456789abcdef0"
  chart_mirror = var.chart_mirror
  role_arns    = { for key in local.with_roles : key => "arn:aws:iam::123456789012:role/shop-${replace(key, "_", "-")}" }

  ingress = {
    controller = var.controller
    admin      = { domain = "admin.example.com", whitelist = ["203.0.113.0/24"], tls = local.tls }
    default    = { domain = "apps.example.com", tls = local.tls }
  }

  metrics = { data_retention = 7 }

  logging = {
    applications = { enabled = true, data_retention = 30 }
    dataplane    = { enabled = true }
    host         = { enabled = true }
  }
}

output "releases" {
  value = windlass_cluster_addons.all.releases
}
