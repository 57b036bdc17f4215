# `make record-state` applied this to get state.json.

resource "windlass_cluster_addons" "it" {
  cluster_name = "stored"
  chart_mirror = "./charts"
  addons       = { only = ["cert_manager"] }
  overrides    = { cert_manager = { version = "1.0.0" } }
}

resource "windlass_cluster_auth" "it" {
  account_id     = "123456789012"
  cluster_admins = ["alice"]
}

resource "windlass_project" "it" {
  name           = "stored"
  edit_user_arns = ["arn:aws:iam::123456789012:user/bob"]
}

resource "windlass_helm_release" "it" {
  name              = "web"
  namespace         = windlass_project.it.namespace
  chart             = "./charts/web"
  values_object     = { ratio = 0.1, ports = [80, 443], unset = null }
  set               = { greeting = "hello" }
  values_wo         = "password: not-stored"
  values_wo_version = 1
}

resource "windlass_manifest" "it" {
  object = {
    apiVersion = "cert-manager.io/v1"
    kind       = "Certificate"
    metadata   = { name = "web", namespace = windlass_project.it.namespace }
    spec       = { secretName = "web-tls", dnsNames = ["example.com"], issuerRef = { name = "own" } }
  }
  wait = false

  depends_on = [windlass_cluster_addons.it]
}

resource "windlass_patch" "it" {
  object = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "page", namespace = windlass_helm_release.it.namespace }
    data       = { greeting = "patched" }
  }
  force = true
}

resource "windlass_certificate_patch" "it" {
  metadata = { name = "web", namespace = windlass_project.it.namespace }
  spec     = { duration = "720h" }

  depends_on = [windlass_manifest.it]
}

resource "windlass_namespaced_controller_resource" "it" {
  metadata = { name = "cnrm-controller-manager", namespace = windlass_project.it.namespace }
  spec     = { containers = [{ name = "manager", resources = { limits = { memory = "1Gi" } } }] }
  wait     = false

  depends_on = [windlass_cluster_addons.it]
}

resource "windlass_chall_manager" "it" {
  name = "stored"
}
