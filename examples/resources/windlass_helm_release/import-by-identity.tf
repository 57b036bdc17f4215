import {
  to       = windlass_helm_release.grafana
  identity = { namespace = "monitoring", name = "grafana" }
}
