provider "helm" {
  debug = true

  kubernetes {
    host = var.host
    exec {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "aws"
    }
  }

  registry {
    url      = "oci://registry.example.com"
    username = "ci"
    password = var.password
  }
}

resource "helm_release" "web" {
  name             = "web"
  chart            = "web"
  max_history      = 5
  disable_webhooks = true
  force_update     = true
  reuse_values     = var.reuse

  # The replicas.
  set {
    name  = "replicas"
    value = 2
  }
  set {
    name  = "image.tag"
    value = var.tag
    type  = "string"
  }
  dynamic "set" {
    for_each = var.extra
    content {
      name  = set.key
      value = "${set.value}!"
    }
  }
  set_list {
    name  = "zones"
    value = ["a", "b"]
  }
  set_sensitive {
    name  = "password"
    value = var.password
  }

  postrender {
    binary_path = "kustomize"
  }

  lifecycle {
    prevent_destroy = true
    ignore_changes  = [set, metadata]
  }
}

output "version" {
  value = helm_release.web.metadata[0].version
}
