resource "windlass_namespaced_controller_resource" "shop" {
  metadata = {
    name      = "cnrm-controller-manager"
    namespace = "shop"
  }

  spec = {
    containers = [{
      name = "manager"
      resources = {
        requests = { cpu = 0.5, memory = "1Gi" }
        limits   = { memory = "1Gi" }
      }
    }]
  }
}

# Config Connector's other customisations are plain manifests.
resource "windlass_manifest" "shop_rate_limit" {
  object = {
    apiVersion = "customize.core.cnrm.cloud.google.com/v1beta1"
    kind       = "NamespacedControllerReconciler"
    metadata   = { name = "cnrm-controller-manager", namespace = "shop" }
    spec       = { rateLimit = { qps = 80, burst = 40 } }
  }

  wait_for = [{ field = "status.healthy", value = "true" }]
}
