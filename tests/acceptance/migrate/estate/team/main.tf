terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

variable "namespace" {}

resource "kubernetes_config_map" "team" {
  metadata {
    name      = "team"
    namespace = var.namespace
  }
  data = { size = 4 }
}
