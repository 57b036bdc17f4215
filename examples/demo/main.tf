terraform {
  required_providers {
    windlass = {
      source = "terraform.local/windlass/windlass"
    }
  }
}

variable "kubeconfig" {
  description = "The path of the cluster's kubeconfig."
  type        = string
}

provider "windlass" {
  config_path = var.kubeconfig
}

resource "windlass_helm_release" "hello" {
  name             = "hello"
  namespace        = "demo"
  create_namespace = true
  chart            = "${path.module}/charts/hello"

  values_object = {
    replicas = 2
    greeting = "Hello from Windlass"
  }
}

output "release" {
  value = "${windlass_helm_release.hello.id} is ${windlass_helm_release.hello.status}"
}
