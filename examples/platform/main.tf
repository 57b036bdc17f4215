# The resources together: add-ons, a team's project and release, and a capture-the-flag backend.

terraform {
  required_providers {
    windlass = { source = "terraform.local/windlass/windlass" }
  }
}

variable "kubeconfig" {
  description = "The path of the kubeconfig of a cluster that runs Config Connector in namespaced mode."
  type        = string
}

variable "team" {
  description = "The name of the team's project."
  type        = string
  default     = "shop"
}

variable "chart_mirror" {
  description = "A repository or folder that has the add-ons' charts."
  type        = string
  default     = null
}

provider "windlass" {
  config_path = var.kubeconfig
}

resource "windlass_cluster_addons" "platform" {
  cluster_name = "staging"
  chart_mirror = var.chart_mirror
  addons       = { only = ["cert_manager"] }
  overrides    = { cert_manager = { version = "v1.21.1", namespace = "${var.team}-cert-manager" } }
}

resource "windlass_project" "team" {
  name               = var.team
  resources          = { cpu = "4", memory = "8Gi" }
  container_defaults = { cpu = "100m", memory = "128Mi" }
}

resource "windlass_helm_release" "hello" {
  name      = "hello"
  namespace = windlass_project.team.namespace
  chart     = "${path.module}/../demo/charts/hello"
}

# The team's own objects, whose kinds the add-ons bring in the same apply.
resource "windlass_manifest" "certificate" {
  namespace = windlass_project.team.namespace
  yaml      = <<-YAML
    apiVersion: cert-manager.io/v1
    kind: Issuer
    metadata: {name: self-signed}
    spec: {selfSigned: {}}
    ---
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: hello}
    spec:
      secretName: hello-tls
      dnsNames: [hello.example.com]
      issuerRef: {name: self-signed}
  YAML

  depends_on = [windlass_cluster_addons.platform]
}

# The platform's policy, held on a Certificate that it does not own.
resource "windlass_certificate_patch" "short_lived" {
  metadata = { name = "hello", namespace = windlass_project.team.namespace }
  spec     = { duration = "720h", private_key = { algorithm = "ECDSA" } }

  depends_on = [windlass_manifest.certificate]
}

resource "windlass_namespaced_controller_resource" "config_connector" {
  metadata = { name = "cnrm-controller-manager", namespace = windlass_project.team.namespace }
  spec     = { containers = [{ name = "manager", resources = { limits = { memory = "1Gi" } } }] }

  # The operator gives no verdict until the team has made its ConfigConnectorContext.
  wait = false
}

resource "windlass_chall_manager" "ctf" {
  name = "${var.team}-ctf"
}

output "chall_manager_endpoint" {
  value = windlass_chall_manager.ctf.endpoint
}
