data "windlass_object" "ingress" {
  api_version = "v1"
  kind        = "Service"
  metadata    = { name = "traefik", namespace = "ingress" }

  wait_for = [{ field = "status.loadBalancer.ingress[0].hostname" }]
}

output "load_balancer" {
  value = data.windlass_object.ingress.object.status.loadBalancer.ingress[0].hostname
}
