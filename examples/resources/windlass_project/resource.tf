resource "windlass_project" "shop" {
  name = "shop"

  resources          = { cpu = 8, memory = "16Gi", limit_memory = "32Gi" }
  container_defaults = { cpu = "100m", memory = "128Mi", limit_memory = "256Mi" }

  admin_user_arns = ["arn:aws:iam::123456789012:user/alice"]
  view_user_arns  = ["arn:aws:iam::123456789012:user/bob"]
}
