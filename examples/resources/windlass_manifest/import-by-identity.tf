import {
  to       = windlass_manifest.issuer
  identity = { api_version = "cert-manager.io/v1", kind = "ClusterIssuer", name = "self-signed" }
}
