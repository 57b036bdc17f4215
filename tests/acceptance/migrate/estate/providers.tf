terraform {
  required_providers {
    helm       = { source = "registry.terraform.io/hashicorp/helm" }
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
    kubectl    = { source = "registry.terraform.io/hashicorp/kubectl" }
  }
}

provider "helm" {
  kubernetes = {
    config_path = var.kubeconfig
  }
}

provider "kubernetes" {
  config_path = var.kubeconfig
}

provider "kubernetes" {
  alias        = "teams"
  config_paths = [var.kubeconfig]
}

provider "kubectl" {
  config_path = var.kubeconfig
}
