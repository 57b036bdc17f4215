resource "windlass_cluster_auth" "platform" {
  account_id     = "123456789012"
  cluster_admins = ["alice"]

  roles = [{
    rolearn  = "arn:aws:iam::123456789012:role/deployer"
    username = "deployer:{{SessionName}}"
    groups   = ["deployers"]
  }]
}
