resource "windlass_manifest" "shop_namespace" {
  for_each = var.shops

  object = {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata = {
      name = each.key
    }
  }
}

moved {
  from = kubernetes_namespace.shop
  to   = windlass_manifest.shop_namespace
}

resource "windlass_manifest" "shop_secret" {
  for_each = windlass_manifest.shop_namespace

  object = {
    apiVersion = "v1"
    kind       = "Secret"

    metadata = {
      name      = "key"
      namespace = each.value.object.metadata.name
    }
  }

  secret_data = { key = "a", key = "b" }
}

moved {
  from = kubernetes_secret_v1.shop
  to   = windlass_manifest.shop_secret
}

resource "windlass_manifest" "computed" {
  count = 2
  yaml  = yamlencode(yamldecode(var.texts[count.index]))

  wait_for = [{ condition = "Ready", value = "True" }]

  wait = false
}

moved {
  from = kubernetes_manifest.computed
  to   = windlass_manifest.computed
}

resource "windlass_manifest" "awaited" {
  object = {
    apiVersion = "networking.k8s.io/v1"
    kind       = "Ingress"
    metadata = {
      name      = "a"
      namespace = "default"
    }
  }

  wait_for = (coalesce(tobool(var.waits), false)) ? [{ field = "status.loadBalancer.ingress" }] : []
}

moved {
  from = kubernetes_ingress_v1.awaited
  to   = windlass_manifest.awaited
}

moved {
  from = kubernetes_namespace.store
  to   = kubernetes_namespace.shop
}

output "all" {
  value = [
    "kubernetes_namespace.shop is text, and ${windlass_manifest.shop_namespace["a"].object.metadata.name} is not",
    [for shop in windlass_manifest.shop_namespace : shop.object.metadata.name],
    [for kubernetes_namespace in var.list : kubernetes_namespace.shop],
    join("/", [for part in ["namespace", "name"] : windlass_manifest.shop_secret[windlass_manifest.shop_namespace.a.object.metadata.name].object.metadata[part]]),
    windlass_manifest.shop_secret["a"].secret_data["key"],
    nonsensitive(yamldecode(windlass_manifest.computed[0].yaml).metadata.name),
    data.kubernetes_namespace.shop.id,
  ]
  depends_on = [windlass_manifest.shop_secret, windlass_manifest.computed[1]]
}
