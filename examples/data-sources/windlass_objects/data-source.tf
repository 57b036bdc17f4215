data "windlass_objects" "teams" {
  api_version    = "v1"
  kind           = "Namespace"
  label_selector = "team"
}

output "team_namespaces" {
  value = data.windlass_objects.teams.objects[*].metadata.name
}
