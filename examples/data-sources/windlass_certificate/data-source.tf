data "windlass_certificate" "web" {
  metadata = { name = "web", namespace = "shop" }
  wait     = true
}

output "secret" {
  value = data.windlass_certificate.web.spec.secret_name
}
