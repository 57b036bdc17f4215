list "windlass_manifest" "deployments" {
  provider = windlass

  config {
    api_version    = "apps/v1"
    kind           = "Deployment"
    namespace      = "shop"
    label_selector = "tier=front"
  }
}
