terraform {
  required_providers {
    kubernetes = {
      source                = "hashicorp/kubernetes"
      configuration_aliases = [kubernetes.passed]
    } # The last one.
  }
}

provider "kubernetes" {
  host = var.east
}

provider "helm" {
  kubernetes = { host = var.west }
}

provider "kubernetes" {
  alias = "edge"
  host  = var.edge
}

provider "kubectl" {
  alias            = "edge"
  host             = var.edge
  load_config_file = false
}

resource "helm_release" "web" {
  name  = "web"
  chart = "web"
}

resource "kubernetes_namespace" "passed" {
  provider = kubernetes.passed
  metadata { name = "passed" }
}

resource "kubectl_manifest" "edge" {
  provider      = kubectl.edge
  yaml_body     = "{apiVersion: v1, kind: Namespace, metadata: {name: edge}}"
  ignore_fields = ["metadata.labels.team", "spec.finalizers.0"]
}
