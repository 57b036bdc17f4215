data "windlass_helm_template" "cert_manager" {
  name      = "cert-manager"
  namespace = "cert-manager"

  repository = "https://charts.jetstack.io"
  chart      = "cert-manager"
  version    = "v1.21.1"

  set          = { "crds.enabled" = true }
  kube_version = "1.34.3"
}

output "manifest" {
  value     = data.windlass_helm_template.cert_manager.manifest
  sensitive = true
}
