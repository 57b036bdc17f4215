# Adds a field. Destroying the patch removes it.
resource "windlass_patch" "default_storage_class" {
  object = {
    apiVersion = "storage.k8s.io/v1"
    kind       = "StorageClass"
    metadata = {
      name        = "gp3"
      annotations = { "storageclass.kubernetes.io/is-default-class" = "true" }
    }
  }
}

# Overwrites a field that another manager has set. Destroying the patch brings the earlier value back.
resource "windlass_patch" "coredns_replicas" {
  force = true
  yaml  = <<-YAML
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: coredns
      namespace: kube-system
    spec:
      replicas: 4
  YAML
}
