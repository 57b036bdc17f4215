# Changes that EKS or the load balancer controller cannot carry out.

module "full" {
  vpc_id             = aws_vpc.own.id
  public_subnet_ids  = aws_subnet.own[*].id
  private_subnet_ids = aws_subnet.own[*].id
  oidc_providers     = { enable_default_provider = false }
  authentication     = merge(local.people, { mode = "API_AND_CONFIG_MAP" })
}

module "bare" {
  private_subnet_ids = null
  public_subnet_ids  = aws_subnet.own[*].id
  node_groups        = [{ name = "default" }]
  addons             = { only = ["ingress_admin"] }
  networking         = { admin = { domain = "admin.example.co.uk" } }
  overrides          = merge(local.stand_ins, { vpc_cni = { enabled = false } })
}
