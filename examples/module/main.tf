# A reusable module: one chart, installed once for each tenant in a namespace of its own.
# `tofu test -var prefix=trial` tries it on the cluster that KUBE_CONFIG_PATH names.

terraform {
  required_providers {
    windlass = { source = "terraform.local/windlass/windlass" }
  }
}

variable "chart" {
  description = "The chart's folder or address."
  type        = string
}

variable "prefix" {
  description = "What each namespace's name starts with."
  type        = string
}

variable "tenants" {
  description = "The tenants by name."
  type        = map(object({ replicas = optional(number, 1) }))
}

resource "windlass_project" "tenant" {
  for_each = var.tenants

  name = "${var.prefix}-${each.key}"
}

resource "windlass_helm_release" "tenant" {
  for_each = var.tenants

  name          = each.key
  namespace     = windlass_project.tenant[each.key].namespace
  chart         = var.chart
  values_object = { replicas = each.value.replicas }
}

# A revision is unknown until its release is applied, and so is this object.
resource "windlass_manifest" "revision" {
  for_each = windlass_helm_release.tenant

  object = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "revision", namespace = each.value.namespace }
    data       = { revision = tostring(each.value.revision) }
  }
}

output "revisions" {
  description = "Each tenant's current revision."
  value       = { for name, release in windlass_helm_release.tenant : name => release.revision }
}
