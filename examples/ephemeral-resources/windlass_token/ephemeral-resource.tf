ephemeral "windlass_token" "deployer" {
  service_account = "deployer"
  namespace       = "shop"
}

# What uses this provider has only the account's rights.
provider "windlass" {
  alias                  = "shop"
  host                   = "https://cluster.example.com"
  cluster_ca_certificate = var.cluster_ca_certificate
  token                  = ephemeral.windlass_token.deployer.token
}

variable "cluster_ca_certificate" {
  type = string
}
