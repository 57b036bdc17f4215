locals {
  get_token = ["eks", "get-token", "--output", "json", "--region", local.region, "--cluster-name", aws_eks_cluster.this.name]

  exec = {
    for name, entry in aws_eks_access_policy_association.admin : name => {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "aws"
      args        = concat(local.get_token, ["--role-arn", entry.principal_arn])
    }
  }
}

output "name" {
  description = "The cluster's name."
  value       = aws_eks_cluster.this.name
}

output "arn" {
  description = "The cluster's ARN."
  value       = aws_eks_cluster.this.arn
}

output "host" {
  description = "The API endpoint, for the provider's `host`."
  value       = aws_eks_cluster.this.endpoint
}

output "cluster_ca_certificate" {
  description = "The cluster's CA in PEM, for the provider's `cluster_ca_certificate`."
  value       = base64decode(aws_eks_cluster.this.certificate_authority[0].data)
}

output "exec" {
  description = "For the provider's `exec`: a token of the provisioner role, from the AWS CLI."
  value       = local.exec["provisioner"]
}

output "kubeconfig" {
  description = "A kubeconfig for the cluster's admins. It holds no credentials: it assumes the cluster-admin role through the AWS CLI."
  value = yamlencode({
    apiVersion      = "v1"
    kind            = "Config"
    current-context = var.name
    contexts        = [{ name = var.name, context = { cluster = var.name, user = var.name } }]
    clusters = [{
      name    = var.name
      cluster = { server = aws_eks_cluster.this.endpoint, certificate-authority-data = aws_eks_cluster.this.certificate_authority[0].data }
    }]
    users = [for exec in [local.exec["cluster-admin"]] : {
      name = var.name
      user = { exec = { apiVersion = exec.api_version, command = exec.command, args = exec.args } }
    }]
  })
}

output "oidc_provider_arn" {
  description = "The IAM OIDC provider, for the roles of your own service accounts."
  value       = one(aws_iam_openid_connect_provider.this[*].arn)
}

output "issuer_url" {
  description = "The cluster's OIDC issuer."
  value       = aws_eks_cluster.this.identity[0].oidc[0].issuer
}

output "subnet_ids" {
  description = "The `public` and the `private` subnets in use."
  value       = { for type, subnets in local.subnets : type => values(subnets) }
}

output "node_role_arns" {
  description = "Each node group's IAM role."
  value       = { for name, role in aws_iam_role.node : name => role.arn }
}

output "addon_role_arns" {
  description = "The IAM role of each add-on that has one."
  value       = { for key, role in aws_iam_role.addon : key => role.arn }
}

output "zones" {
  description = "The `id` and `arn` of each ingress controller's hosted zone."
  value       = { for name, zone in data.aws_route53_zone.ingress : name => { id = zone.zone_id, arn = zone.arn } }
}

output "releases" {
  description = "Each add-on's Helm release."
  value       = merge(windlass_cluster_addons.cni.releases, windlass_cluster_addons.this.releases)
}
