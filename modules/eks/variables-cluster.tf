variable "name" {
  description = "The cluster's name, and the prefix of its IAM roles. It has to be known in the plan."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[0-9A-Za-z][0-9A-Za-z_-]{0,37}$", var.name))
    error_message = "Use at most 38 letters, digits, hyphens and underscores, so that the names of IAM roles stay within 64."
  }
}

variable "kubernetes_version" {
  description = "The minor version, such as \"1.35\". Unset, a new cluster gets the default of EKS."
  type        = string
  default     = null

  validation {
    condition     = var.kubernetes_version == null || can(regex("^1\\.[0-9]+$", var.kubernetes_version))
    error_message = "Give a minor version in quotes, such as \"1.35\"."
  }
}

variable "vpc_id" {
  description = "The VPC. Unset, the region's default VPC."
  type        = string
  default     = null

  validation {
    condition     = var.vpc_id == null || can(regex("^vpc-[0-9a-f]+$", var.vpc_id))
    error_message = "A VPC's ID begins with vpc-."
  }
}

variable "public_subnet_ids" {
  description = "Subnets with a route to an internet gateway. With neither list set, the first apply finds the VPC's subnets and classifies them by their routes."
  type        = list(string)
  default     = null
}

variable "private_subnet_ids" {
  description = "Subnets without a route to an internet gateway."
  type        = list(string)
  default     = null
}

variable "tag_subnets" {
  description = "Whether to tag the subnets as the place for load balancers. By default only discovered ones are, since an aws_subnet removes tags that it does not list."
  type        = bool
  default     = null
}

variable "api" {
  description = "The endpoints of the Kubernetes API. `public.whitelist` lists the CIDRs that may reach the public one; unset, all may."
  type = object({
    public = optional(object({
      enabled   = optional(bool, true)
      whitelist = optional(list(string), ["0.0.0.0/0"])
    }), {})
    private = optional(object({
      enabled = optional(bool, true)
    }), {})
  })
  default  = {}
  nullable = false

  validation {
    condition     = var.api.public.enabled || var.api.private.enabled
    error_message = "Both API endpoints are off. Enable api.public or api.private."
  }
  validation {
    condition     = length(var.api.public.whitelist) > 0 && alltrue([for cidr in var.api.public.whitelist : can(cidrhost(cidr, 0))])
    error_message = "api.public.whitelist needs one or more CIDRs, such as 203.0.113.0/24."
  }
  validation {
    condition     = var.api.private.enabled || contains(var.api.public.whitelist, "0.0.0.0/0")
    error_message = "Without the private endpoint the nodes use the public one, and its whitelist would lock them out. Enable api.private."
  }
}

variable "node_groups" {
  description = "Managed node groups on Amazon Linux 2023. `disk_size` is in GiB, and `subnets_type` is \"public\" or \"private\"."
  type = list(object({
    name            = string
    instance_type   = optional(string, "t3.medium")
    min_count       = optional(number, 1)
    max_count       = optional(number, 2)
    max_unavailable = optional(number, 1)
    disk_size       = optional(number, 20)
    subnets_type    = optional(string, "public")
  }))
  default  = [{ name = "default" }]
  nullable = false

  validation {
    condition     = length(distinct(var.node_groups[*].name)) == length(var.node_groups)
    error_message = "Each node group needs a name of its own."
  }
  validation {
    condition     = alltrue([for group in var.node_groups : can(regex("^[0-9A-Za-z][0-9A-Za-z_-]{0,19}$", group.name))])
    error_message = "A node group's name has at most 20 letters, digits, hyphens and underscores."
  }
  validation {
    condition = alltrue([
      for group in var.node_groups :
      group.min_count >= 0 && group.min_count <= group.max_count && group.max_count >= 1 && group.min_count % 1 == 0 && group.max_count % 1 == 0
    ])
    error_message = "Node counts are whole numbers with 0 <= min_count <= max_count, and max_count (2 by default) at least 1."
  }
  validation {
    condition     = anytrue([for group in var.node_groups : group.min_count > 0])
    error_message = "CoreDNS and the add-ons need a node. Give one group a min_count of 1 or more; the others may have 0."
  }
  validation {
    condition     = alltrue([for group in var.node_groups : contains(range(1, 101), group.max_unavailable)])
    error_message = "max_unavailable is a whole number from 1 to 100."
  }
  validation {
    condition     = alltrue([for group in var.node_groups : group.disk_size >= 20 && group.disk_size % 1 == 0])
    error_message = "disk_size is a whole number of GiB, and at least 20, the size of the node image."
  }
  validation {
    condition     = alltrue([for group in var.node_groups : contains(["public", "private"], group.subnets_type)])
    error_message = "subnets_type is \"public\" or \"private\"."
  }
}

variable "oidc_providers" {
  description = "Whether IAM trusts the cluster's own OIDC issuer, which the add-ons' roles need."
  type = object({
    enable_default_provider = optional(bool, true)
  })
  default  = {}
  nullable = false

  validation {
    condition     = var.oidc_providers.enable_default_provider || length(local.addon_accounts) == 0
    error_message = "These add-ons get their IAM roles through the OIDC provider: ${join(", ", keys(local.addon_accounts))}. Enable it, or turn them off."
  }
}

variable "authentication" {
  description = <<-TEXT
    Who may use the cluster. `cluster_admins` are names of IAM users. With `mode = "API"` each principal gets an access
    entry; with "API_AND_CONFIG_MAP" they go into aws-auth, as do `accounts` (by default the caller's). EKS allows a
    change from the second mode to the first, but not back. The two admin roles trust whoever first applied the module,
    the `cluster_admins`, and the IAM users and roles in `trusted_arns`. List there everyone else who runs Terraform.
  TEXT
  type = object({
    mode           = optional(string, "API")
    accounts       = optional(list(string))
    cluster_admins = optional(list(string), [])
    trusted_arns   = optional(list(string), [])
    roles          = optional(list(object({ rolearn = string, username = string, groups = optional(list(string), []) })), [])
    users          = optional(list(object({ userarn = string, username = string, groups = optional(list(string), []) })), [])
  })
  default  = {}
  nullable = false

  validation {
    condition     = contains(["API", "API_AND_CONFIG_MAP"], var.authentication.mode)
    error_message = "authentication.mode is \"API\" or \"API_AND_CONFIG_MAP\"."
  }
  validation {
    condition     = alltrue([for account in coalesce(var.authentication.accounts, []) : can(regex("^[0-9]{12}$", account))])
    error_message = "An account ID has 12 digits. Quote it, so that leading zeros stay."
  }
  validation {
    condition     = var.authentication.mode != "API" || length(coalesce(var.authentication.accounts, [])) == 0
    error_message = "Access entries cannot admit a whole account. List its roles, or set authentication.mode to \"API_AND_CONFIG_MAP\"."
  }
  validation {
    condition     = alltrue([for name in var.authentication.cluster_admins : can(regex("^[\\w+=,.@-]{1,64}$", name))])
    error_message = "cluster_admins are names of IAM users, not ARNs."
  }
  validation {
    condition     = alltrue([for arn in var.authentication.trusted_arns : can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:(root|(user|role)/[^*]+)$", arn))])
    error_message = "trusted_arns are ARNs of IAM users or roles, such as arn:aws:iam::123456789012:role/NAME. An ARN that ends in :root trusts its whole account."
  }
  validation {
    condition = alltrue(concat(
      [for role in var.authentication.roles : can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:role/.+$", role.rolearn))],
      [for user in var.authentication.users : can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:user/.+$", user.userarn))],
    ))
    error_message = "A rolearn looks like arn:aws:iam::123456789012:role/NAME, and a userarn like arn:aws:iam::123456789012:user/NAME."
  }
  validation {
    condition     = length(distinct(concat(var.authentication.roles[*].rolearn, var.authentication.users[*].userarn))) == length(var.authentication.roles) + length(var.authentication.users)
    error_message = "List each role and user once."
  }
  validation {
    condition = var.authentication.mode != "API" || alltrue([
      for name in flatten([
        var.authentication.roles[*].username, var.authentication.users[*].username,
        setsubtract(flatten([var.authentication.roles[*].groups, var.authentication.users[*].groups]), ["system:masters"]),
      ]) : !can(regex("^(system|eks|aws|amazon|iam):", name))
    ])
    error_message = "Access entries refuse names and groups that begin with system:, eks:, aws:, amazon: or iam:. Only system:masters is translated, to the cluster admin policy."
  }
}

variable "tags" {
  description = "Tags for the AWS resources that the module creates."
  type        = map(string)
  default     = {}
  nullable    = false
}
