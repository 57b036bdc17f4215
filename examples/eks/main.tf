# From an empty AWS account with a hosted zone to a platform, in one apply. It creates resources that AWS charges for.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    windlass = { source = "terraform.local/windlass/windlass" }
  }
}

provider "aws" {
  region = "eu-west-1"
}

provider "windlass" {
  host                   = module.eks.host
  cluster_ca_certificate = module.eks.cluster_ca_certificate
  exec                   = module.eks.exec
}

module "eks" {
  source = "../../modules/eks"

  name               = "shop"
  kubernetes_version = "1.35"
  node_groups        = [{ name = "default", min_count = 2, max_count = 5 }]
  authentication     = { cluster_admins = ["alice"] }

  networking = {
    admin   = { domain = "admin.example.com", whitelist = ["203.0.113.0/24"] }
    default = { domain = "apps.example.com" }
  }

  projects = {
    checkout = {
      resources          = { cpu = "4", memory = "8Gi" }
      container_defaults = { cpu = "100m", memory = "128Mi" }
      edit_user_arns     = ["arn:aws:iam::123456789012:user/bob"]
    }
  }
}

output "kubeconfig" {
  value = module.eks.kubeconfig
}
