# Every variable that can change without replacing anything that holds data or nodes.

module "full" {
  kubernetes_version = "1.35"
  tag_subnets        = true
  api                = { public = { whitelist = ["198.51.100.0/24"] } }
  authentication     = merge(local.people, { trusted_arns = [] })
  tags               = { team = "platform" }
  addons             = { only = ["cert_manager", "ingress_default"] }
  overrides          = local.stand_ins
  chart_mirror       = "./charts"
  networking         = { default = { domain = "apps.example.co.uk", whitelist = ["198.51.100.0/24"] } }
  metrics            = { enabled = false }
  logging            = { host = { enabled = false } }
  projects           = { shop = { resources = { cpu = "4" }, pod_security = "restricted" } }
  timeout            = 500

  node_groups = [
    { name = "default", instance_type = "t3.large", disk_size = 50, min_count = 3, max_count = 4 },
    { name = "batch", instance_type = "m6g.8xlarge", min_count = 0, max_count = 4, subnets_type = "private" },
  ]
}

module "bare" {
  authentication = local.people
  oidc_providers = { enable_default_provider = true }
}
