# A chart owns the Certificate. This patch holds its key settings and its issuer, and nothing else.
resource "windlass_certificate_patch" "web" {
  metadata = {
    name      = "web"
    namespace = "shop"
  }

  spec = {
    issuer_ref  = { name = "production", kind = "ClusterIssuer" }
    private_key = { algorithm = "ECDSA", size = 384 }
  }

  force = true # The chart has set another issuer.
  wait  = true # Until cert-manager has issued the new certificate.
}

output "expiry" {
  value = try(windlass_certificate_patch.web.status.not_after, null)
}
