list "windlass_helm_release" "monitoring" {
  provider = windlass

  config {
    namespace    = "monitoring"
    skip_managed = true
  }
}
