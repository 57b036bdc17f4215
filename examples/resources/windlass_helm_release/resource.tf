variable "admin_password" {
  type      = string
  ephemeral = true
}

resource "windlass_helm_release" "grafana" {
  name             = "grafana"
  namespace        = "monitoring"
  create_namespace = true

  repository = "https://grafana-community.github.io/helm-charts"
  chart      = "grafana"
  version    = "^12"

  values_object = {
    replicas  = 2
    resources = { requests = { cpu = "100m", memory = "128Mi" } }
  }
  set = { "service.port" = 8080 }

  # Never stored in state or plan files. Raise the version to send a new password.
  values_wo         = yamlencode({ adminPassword = var.admin_password })
  values_wo_version = 1

  # For what the chart has no value for.
  patches = [{
    target = { kind = "Deployment" }
    patch  = yamlencode({ spec = { minReadySeconds = 10 } })
  }]
}
