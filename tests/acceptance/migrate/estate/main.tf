locals {
  labels   = { tier = 1, public = true, unset = null }
  cidrs    = ["10.0.0.0/8", "192.168.0.0/16"]
  ports    = { http = { port = "80", target = "8080" }, metrics = { port = 9090, target = "metrics" } }
  settings = [{ name = "build", value = "007", type = "string" }, { name = "shards", value = 3 }]
  reuse    = false
  nothing  = null
}

resource "kubernetes_namespace" "app" {
  count = 1

  metadata {
    name   = var.namespace
    labels = local.labels
  }
}

module "team" {
  source    = "./team"
  providers = { kubernetes = kubernetes.teams }
  namespace = kubernetes_namespace.app[0].id
}

resource "kubernetes_secret" "app" {
  for_each = toset(["db", "api", "queue"])

  metadata {
    name      = each.key
    namespace = kubernetes_namespace.app.*.metadata.0.name[0]
  }
  data        = { password = var.password, port = 5432, absent = local.nothing }
  binary_data = { key = "AAEC/w==" }
}

resource "kubernetes_secret_v1" "once" {
  metadata {
    name      = "once"
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  data_wo          = { token = "${var.password}-${var.run}" }
  data_wo_revision = 2
}

resource "kubernetes_secret_v1" "rotated" {
  provider = kubernetes.teams

  metadata {
    name        = "rotated"
    namespace   = kubernetes_namespace.app[0].metadata[0].name
    annotations = { run = var.run }
  }
  data      = { token = "${var.password}-${var.run}" }
  immutable = true

  lifecycle {
    ignore_changes = [data, metadata[0].annotations]
  }
}

resource "kubernetes_config_map_v1" "app" {
  count = 3

  metadata {
    name      = "settings-${count.index}"
    namespace = kubernetes_namespace.app[0].metadata[0].name
    labels    = { index = count.index, unset = local.nothing }
  }
  data = {
    secret = kubernetes_secret.app["db"].id
    script = <<-SH
      # This line is data.
      echo ${kubernetes_service.app.spec[0].type}
    SH
  }
}

resource "kubernetes_service_account" "app" {
  metadata {
    name      = "app"
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  image_pull_secret {
    name = kubernetes_secret.app["api"].metadata[0].name
  }
}

resource "kubernetes_secret" "token" {
  metadata {
    name        = "token"
    namespace   = kubernetes_namespace.app[0].metadata[0].name
    annotations = { "kubernetes.io/service-account.name" = kubernetes_service_account.app.metadata[0].name }
  }
  type = "kubernetes.io/service-account-token"
}

resource "kubernetes_role" "app" {
  metadata {
    name      = "app"
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
  dynamic "rule" {
    for_each = { for name, secret in kubernetes_secret.app : name => secret.metadata[0].name }
    content {
      api_groups     = [""]
      resources      = ["secrets"]
      resource_names = [rule.value]
      verbs          = ["get"]
    }
  }
}

resource "kubernetes_role_binding_v1" "app" {
  metadata {
    name      = "app"
    namespace = kubernetes_role.app.metadata[0].namespace
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role.app.metadata[0].name
  }
  subject {
    kind = "ServiceAccount"
    name = kubernetes_service_account.app.metadata[0].name
  }
}

resource "kubernetes_cluster_role_v1" "app" {
  metadata {
    name = var.namespace
  }
  rule {
    non_resource_urls = ["/metrics"]
    verbs             = ["get"]
  }
}

resource "kubernetes_cluster_role_binding" "app" {
  metadata {
    name = var.namespace
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = kubernetes_cluster_role_v1.app.id
  }
  subject {
    kind = "Group"
    name = "monitoring"
  }
}

resource "kubernetes_storage_class_v1" "app" {
  metadata {
    name = var.namespace
  }
  storage_provisioner = "example.com/disk"
  volume_binding_mode = "WaitForFirstConsumer"
  parameters          = merge({ encrypted = true }, { iops = 3000 })
  allowed_topologies {
    match_label_expressions {
      key    = "zone"
      values = ["a"]
    }
  }
}

resource "kubernetes_priority_class" "app" {
  metadata {
    name = var.namespace
  }
  value = "1000"
}

resource "kubernetes_resource_quota" "app" {
  metadata {
    name      = "app"
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  spec {
    hard = { "count/cronjobs.batch" = 10 }
  }
}

resource "kubernetes_limit_range_v1" "app" {
  metadata {
    name      = "app"
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  spec {
    limit {
      type = "PersistentVolumeClaim"
      max  = { storage = "100Gi" }
    }
  }
}

resource "kubernetes_network_policy" "app" {
  for_each = { open = true, closed = false }

  metadata {
    name      = each.key
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  spec {
    pod_selector {}
    policy_types = ["Ingress", "Egress"]
    egress {}
    dynamic "ingress" {
      for_each = each.value ? [1] : []
      content {
        ports {
          port = "80"
        }
        from {
          namespace_selector {}
        }
        dynamic "from" {
          for_each = local.cidrs
          iterator = range
          content {
            ip_block {
              cidr = range.value
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_service" "app" {
  metadata {
    name      = "app"
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  spec {
    type                              = "NodePort"
    selector                          = { app = "app" }
    allocate_load_balancer_node_ports = true
    dynamic "port" {
      for_each = local.ports
      content {
        name        = port.key
        port        = port.value.port
        target_port = port.value.target
        protocol    = local.nothing
      }
    }
  }
}

resource "kubernetes_ingress_v1" "app" {
  metadata {
    name      = "app"
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  spec {
    rule {
      host = "app.example.com"
      http {
        path {
          path = "/"
          backend {
            service {
              name = kubernetes_service.app.metadata[0].name
              port {
                number = 80
              }
            }
          }
        }
      }
    }
    dynamic "default_backend" {
      for_each = []
      content {
        service {
          name = "none"
          port {
            name = "http"
          }
        }
      }
    }
  }
}

resource "kubernetes_persistent_volume_claim" "app" {
  metadata {
    name      = "app"
    namespace = kubernetes_namespace.app[0].metadata[0].name
  }
  spec {
    access_modes       = ["ReadOnlyMany", "ReadWriteOnce", "ReadWriteMany"]
    storage_class_name = kubernetes_storage_class_v1.app.metadata[0].name
    resources {
      requests = { storage = "1Gi" }
    }
  }
  wait_until_bound = false

  timeouts {
    create = "2m"
  }
}

resource "kubernetes_manifest" "budget" {
  manifest = {
    apiVersion = "policy/v1"
    kind       = "PodDisruptionBudget"
    metadata   = { name = "app", namespace = var.namespace }
    spec       = { maxUnavailable = 1, selector = { matchLabels = { app = "none" } } }
  }

  depends_on = [kubernetes_namespace.app]
}

resource "kubectl_manifest" "worker" {
  override_namespace = kubernetes_namespace.app[0].metadata[0].name
  wait_for_rollout   = false
  yaml_body          = <<-YAML
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: worker
    spec:
      selector: {matchLabels: {app: worker}}
      template:
        metadata: {labels: {app: worker}}
        spec: {containers: [{name: worker, image: worker}]}
  YAML
}

resource "kubectl_manifest" "notes" {
  for_each = { for name in ["one", "two"] : name => yamlencode({
    apiVersion = "v1", kind = "ConfigMap", metadata = { name = name, namespace = var.namespace }
  }) }
  yaml_body         = each.value
  server_side_apply = true

  depends_on = [kubernetes_namespace.app]
}

resource "helm_release" "web" {
  name         = "web"
  namespace    = kubernetes_namespace.app[0].metadata[0].name
  chart        = "${path.module}/charts/web"
  wait         = false
  reuse_values = local.reuse
  values       = ["message: ${kubectl_manifest.notes["one"].name}"]
  set = [
    { name = "tag", value = "123", type = "string" },
    { name = "notes.example\\.com/hosts", value = "a\\,b" },
    { name = "empty", value = local.nothing },
  ]
  set_list      = [{ name = "cidrs", value = local.cidrs }]
  set_sensitive = [{ name = "password", value = "${var.password}\\,more" }]
}

resource "helm_release" "other" {
  name      = "other"
  namespace = helm_release.web.namespace
  chart     = "${path.module}/charts/empty"
  set       = local.settings
}

output "references" {
  value = {
    release = [helm_release.web.id, helm_release.web.metadata.revision, helm_release.web.version]
    maps    = kubernetes_config_map_v1.app[*].metadata[0].name
    budget  = kubernetes_manifest.budget.object.metadata.name
    count   = length(kubernetes_secret.app)
  }
}

resource "kubernetes_labels" "default_account" {
  api_version = "v1"
  kind        = "ServiceAccount"
  metadata {
    name      = "default"
    namespace = var.namespace
  }
  labels = { tier = 1, unset = var.namespace == "" ? "x" : null }

  depends_on = [helm_release.web]
}

resource "kubernetes_annotations" "default_account" {
  api_version   = "v1"
  kind          = "ServiceAccount"
  force         = "true"
  field_manager = "notes"
  metadata {
    name      = kubernetes_labels.default_account.metadata[0].name
    namespace = var.namespace
  }
  annotations = { "example.com/reviewed" = true }
}
