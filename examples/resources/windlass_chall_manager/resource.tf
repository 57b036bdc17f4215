resource "windlass_chall_manager" "ctf" {
  name = "ctf"

  replicas      = 2
  etcd_replicas = 3

  requests = { cpu = 1, memory = "1Gi" }
  limits   = { cpu = 4, memory = "5Gi" }
}

output "endpoint" {
  value = windlass_chall_manager.ctf.endpoint
}
