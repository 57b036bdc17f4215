terraform {
  required_providers {
    kubernetes = {
      source                = "hashicorp/kubernetes"
      configuration_aliases = [kubernetes.passed]
    } # The last one.
    windlass = {
      source                = "terraform.local/windlass/windlass"
      configuration_aliases = [windlass.passed]
    }
  }
}

provider "kubernetes" {
  host = var.east
}

provider "windlass" {
  alias = "kubernetes"
  host  = var.east
}

provider "helm" {
  kubernetes = { host = var.west }
}

provider "windlass" {
  alias = "helm"
  host  = var.west
}

provider "kubernetes" {
  alias = "edge"
  host  = var.edge
}

provider "windlass" {
  alias = "edge"
  host  = var.edge
}

provider "kubectl" {
  alias            = "edge"
  host             = var.edge
  load_config_file = false
}

resource "windlass_helm_release" "web" {
  provider = windlass.helm
  name     = "web"
  chart    = "web"

  max_history           = 0
  render_subchart_notes = true
}

moved {
  from = helm_release.web
  to   = windlass_helm_release.web
}

resource "windlass_manifest" "passed" {
  provider = windlass.passed

  object = {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata = {
      name = "passed"
    }
  }
}

moved {
  from = kubernetes_namespace.passed
  to   = windlass_manifest.passed
}

resource "windlass_manifest" "edge" {
  provider = windlass.edge
  yaml     = "{apiVersion: v1, kind: Namespace, metadata: {name: edge}}"

  ignore_fields = [{ path = "metadata.labels[\"team\"]" }, { path = "spec.finalizers[0]" }]
}

moved {
  from = kubectl_manifest.edge
  to   = windlass_manifest.edge
}
