locals {
  uses_aws_auth = var.authentication.mode != "API"
  admin_policy  = "arn:${local.partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"

  trusted_arns = toset(concat(
    # The root user cannot assume a role, and in a trust policy its ARN stands for the whole account.
    [for arn in [terraform_data.creator.input] : arn if !endswith(arn, ":root")],
    [for user in data.aws_iam_user.admin : user.arn],
    var.authentication.trusted_arns,
  ))

  # Everyone who may authenticate, by ARN. Later lines win.
  principals = merge(
    {
      for arn in distinct(flatten([for project in var.projects : [project.admin_user_arns, project.edit_user_arns, project.view_user_arns]])) :
      arn => { username = arn, groups = [] }
    },
    { for role in var.authentication.roles : role.rolearn => { username = role.username, groups = role.groups } },
    { for user in var.authentication.users : user.userarn => { username = user.username, groups = user.groups } },
    { for name, user in data.aws_iam_user.admin : user.arn => { username = name, groups = ["system:masters"] } },
  )
  access_entries = { for arn, principal in local.principals : arn => principal if !local.uses_aws_auth }

  # Policies attach by name, the last part of a path, and only within this account. IAM Identity Center's roles take none.
  attachable = {
    for kind in ["role", "user"] : kind => {
      for arn in keys(local.principals) : arn => regex("[^/]+$", arn)
      if startswith(arn, "arn:${local.partition}:iam::${local.account_id}:${kind}/") && !strcontains(arn, "/aws-reserved/")
    }
  }
}

data "aws_iam_user" "admin" {
  for_each  = toset(var.authentication.cluster_admins)
  user_name = each.key
}

# For an assumed role, this gives the role and not its passing session.
data "aws_iam_session_context" "caller" {
  arn = data.aws_caller_identity.this.arn
}

# Remembers the first caller, so that an apply by someone else does not lock them out.
resource "terraform_data" "creator" {
  input = data.aws_iam_session_context.caller.issuer_arn

  lifecycle {
    ignore_changes = [input]
  }
}

# "provisioner" is for Terraform, and "cluster-admin" for people.
resource "aws_iam_role" "admin" {
  for_each = toset(["provisioner", "cluster-admin"])
  name     = "${var.name}-${each.key}"
  tags     = var.tags

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = local.trusted_arns } }]
  })

  lifecycle {
    precondition {
      condition     = length(local.trusted_arns) > 0
      error_message = "Nobody could assume the admin roles, since the root user cannot. Apply as an IAM user or role, or list one in authentication.trusted_arns."
    }
  }
}

resource "aws_iam_role_policy_attachment" "admin" {
  for_each   = aws_iam_role.admin
  role       = each.value.name
  policy_arn = aws_iam_policy.describe_cluster.arn
}

resource "aws_eks_access_entry" "admin" {
  for_each      = aws_iam_role.admin
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = each.value.arn
  tags          = var.tags
}

resource "aws_eks_access_policy_association" "admin" {
  for_each      = aws_eks_access_entry.admin
  cluster_name  = each.value.cluster_name
  principal_arn = each.value.principal_arn
  policy_arn    = local.admin_policy

  access_scope {
    type = "cluster"
  }
}

resource "aws_iam_group" "admins" {
  name = "${var.name}-cluster-admin"
}

resource "aws_iam_group_policy" "admins" {
  name  = "cluster-admin"
  group = aws_iam_group.admins.name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "sts:AssumeRole", Resource = aws_iam_role.admin["cluster-admin"].arn },
      { Effect = "Allow", Action = "eks:*", Resource = aws_eks_cluster.this.arn },
      { Effect = "Allow", Action = "eks:ListClusters", Resource = "*" },
    ]
  })
}

resource "aws_iam_user_group_membership" "admin" {
  for_each = data.aws_iam_user.admin
  user     = each.key
  groups   = [aws_iam_group.admins.name]
}

resource "aws_iam_policy" "describe_cluster" {
  name = "${var.name}-describe-cluster"
  tags = var.tags

  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "eks:DescribeCluster", Resource = aws_eks_cluster.this.arn }]
  })
}

resource "aws_iam_role_policy_attachment" "describe_cluster" {
  for_each   = local.attachable.role
  role       = each.value
  policy_arn = aws_iam_policy.describe_cluster.arn
}

resource "aws_iam_user_policy_attachment" "describe_cluster" {
  for_each   = local.attachable.user
  user       = each.value
  policy_arn = aws_iam_policy.describe_cluster.arn
}

resource "aws_eks_access_entry" "principal" {
  for_each          = local.access_entries
  cluster_name      = aws_eks_cluster.this.name
  principal_arn     = each.key
  user_name         = each.value.username
  kubernetes_groups = setsubtract(each.value.groups, ["system:masters"])
  tags              = var.tags
}

resource "aws_eks_access_policy_association" "principal" {
  for_each      = { for arn, principal in local.access_entries : arn => principal if contains(principal.groups, "system:masters") }
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = aws_eks_access_entry.principal[each.key].principal_arn
  policy_arn    = local.admin_policy

  access_scope {
    type = "cluster"
  }
}

# EKS admits the roles of managed node groups itself.
resource "windlass_cluster_auth" "this" {
  count    = local.uses_aws_auth ? 1 : 0
  accounts = coalesce(var.authentication.accounts, [local.account_id])
  roles    = [for arn, principal in local.principals : merge(principal, { rolearn = arn }) if strcontains(arn, ":role/")]
  users    = [for arn, principal in local.principals : merge(principal, { userarn = arn }) if strcontains(arn, ":user/")]

  depends_on = [aws_eks_access_policy_association.admin]
}
