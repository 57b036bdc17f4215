resource "kubernetes_namespace" "shop" {
  for_each = var.shops
  metadata { name = each.key }
}

resource "kubernetes_secret_v1" "shop" {
  for_each = kubernetes_namespace.shop

  metadata {
    name      = "key"
    namespace = each.value.metadata[0].name
  }
  data = { key = "a", key = "b" }
}

resource "kubernetes_manifest" "computed" {
  count    = 2
  manifest = yamldecode(var.texts[count.index])

  wait {
    condition {
      type   = "Ready"
      status = "True"
    }
  }
}

resource "kubernetes_ingress_v1" "awaited" {
  metadata { name = "a" }
  wait_for_load_balancer = var.waits
}

moved {
  from = kubernetes_namespace.store
  to   = kubernetes_namespace.shop
}

output "all" {
  value = [
    "kubernetes_namespace.shop is text, and ${kubernetes_namespace.shop["a"].id} is not",
    [for shop in kubernetes_namespace.shop : shop.metadata.0.name],
    [for kubernetes_namespace in var.list : kubernetes_namespace.shop],
    kubernetes_secret_v1.shop[kubernetes_namespace.shop.a.id].id,
    kubernetes_secret_v1.shop["a"].data["key"],
    kubernetes_manifest.computed[0].object.metadata.name,
    data.kubernetes_namespace.shop.id,
  ]
  depends_on = [kubernetes_secret_v1.shop, kubernetes_manifest.computed[1]]
}
