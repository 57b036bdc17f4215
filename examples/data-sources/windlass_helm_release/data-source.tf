data "windlass_helm_release" "grafana" {
  name      = "grafana"
  namespace = "monitoring"
}

output "grafana_version" {
  value = data.windlass_helm_release.grafana.chart_version
}
