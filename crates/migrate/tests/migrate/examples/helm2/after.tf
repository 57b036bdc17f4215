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

provider "windlass" {
  host = var.host
  exec = {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
  }

  registries = [{
    url      = "oci://registry.example.com"
    username = "ci"
    password = var.password
  }]
}

resource "windlass_helm_release" "web" {
  name          = "web"
  chart         = "web"
  max_history   = 5
  disable_hooks = true

  set = merge(
    {
      # The replicas.
      replicas = 2
    },
    merge([for set_key, set in var.extra : { (set_key) = "${set}!" }]...),
    {
      zones = "{a,b}"
    },
  )

  set_string = {
    "image.tag" = var.tag == null ? "" : var.tag
  }

  set_sensitive = {
    password = replace(var.password == null ? "" : var.password, "/\\\\(.)/", "$1")
  }

  postrender = {
    binary_path = "kustomize"
  }

  render_subchart_notes = true

  lifecycle {
    prevent_destroy = true
    ignore_changes  = [set, set_string]

    precondition {
      condition     = !anytrue([var.reuse])
      error_message = "Windlass has neither recreate_pods nor reuse_values. Turn them off."
    }
  }
}

moved {
  from = helm_release.web
  to   = windlass_helm_release.web
}

output "version" {
  value = windlass_helm_release.web.chart_version
}
