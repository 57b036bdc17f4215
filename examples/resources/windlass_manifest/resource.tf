# Any number of documents. Use file("install.yaml") for what a project publishes.
resource "windlass_manifest" "shop" {
  yaml = <<-YAML
    apiVersion: v1
    kind: Namespace
    metadata:
      name: shop
    ---
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: checkout
  YAML

  namespace = "shop"
}

# One object in HCL. Its kind need not exist when the plan is made.
resource "windlass_manifest" "issuer" {
  object = {
    apiVersion = "cert-manager.io/v1"
    kind       = "ClusterIssuer"
    metadata   = { name = "self-signed" }
    spec       = { selfSigned = {} }
  }

  wait_for = [{ condition = "Ready" }]
}

variable "api_key" {
  type      = string
  ephemeral = true
}

# A Secret that never reaches state. Raise the version to send a new value.
resource "windlass_manifest" "api_key" {
  object = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "api-key" }
  }
  secret_data_wo         = { key = var.api_key }
  secret_data_wo_version = 1

  namespace = windlass_manifest.shop.namespace
}
