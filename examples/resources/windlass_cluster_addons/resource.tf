# On any cluster: cert-manager, Argo CD, the dashboard and two ingress controllers.
resource "windlass_cluster_addons" "platform" {
  cluster_name = "staging"

  ingress = {
    admin   = { domain = "admin.example.com", whitelist = ["203.0.113.0/24"] }
    default = { domain = "apps.example.com" }
  }

  overrides = {
    argocd = { values = [yamlencode({ dex = { enabled = false } })] }
  }
}
