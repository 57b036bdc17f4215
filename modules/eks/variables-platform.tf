variable "addons" {
  description = "`enabled` switches every add-on but the CNI. `only` limits them to a list of keys."
  type = object({
    enabled = optional(bool, true)
    only    = optional(list(string))
  })
  default  = {}
  nullable = false

  validation {
    condition     = length(setsubtract(coalesce(var.addons.only, []), local.addon_keys)) == 0
    error_message = "addons.only has an unknown key. The add-ons are ${join(", ", local.addon_keys)}."
  }
}

variable "overrides" {
  description = "Changes to single add-ons, as on windlass_cluster_addons."
  type = map(object({
    enabled    = optional(bool)
    name       = optional(string)
    namespace  = optional(string)
    repository = optional(string)
    chart      = optional(string)
    version    = optional(string)
    values     = optional(list(string))
  }))
  default  = {}
  nullable = false

  validation {
    condition     = length(setsubtract(keys(var.overrides), local.addon_keys)) == 0
    error_message = "overrides has an unknown key. The add-ons are ${join(", ", local.addon_keys)}."
  }
}

variable "chart_mirror" {
  description = "One repository that serves every add-on's chart."
  type        = string
  default     = null
}

variable "networking" {
  description = <<-TEXT
    The ingress controllers, as `ingress` on windlass_cluster_addons. With TLS termination, ACM issues a certificate for
    `*.<tls.domain>` (by default `domain`), validated in `tls.zone_id` (by default the longest matching hosted zone).
  TEXT
  type = object({
    controller = optional(string)
    admin = optional(object({
      domain                 = string
      controller             = optional(string)
      class                  = optional(string)
      public                 = optional(bool)
      whitelist              = optional(list(string))
      enable_tls_termination = optional(bool)
      tls                    = optional(object({ enabled = optional(bool), domain = optional(string), zone_id = optional(string) }), {})
    }))
    default = optional(object({
      domain                 = string
      controller             = optional(string)
      class                  = optional(string)
      public                 = optional(bool)
      whitelist              = optional(list(string))
      enable_tls_termination = optional(bool)
      tls                    = optional(object({ enabled = optional(bool), domain = optional(string), zone_id = optional(string) }), {})
    }))
  })
  default  = {}
  nullable = false

  validation {
    condition = alltrue([
      for ingress in [var.networking.admin, var.networking.default] :
      can(regex("^([a-z0-9]([a-z0-9-]*[a-z0-9])?\\.)+[a-z0-9-]+$", ingress.domain)) if ingress != null
    ])
    error_message = "A domain is a lower-case DNS name such as apps.example.com, with no wildcard and no final dot."
  }
  validation {
    condition = alltrue(flatten([
      for ingress in [var.networking.admin, var.networking.default] :
      [for cidr in coalesce(ingress.whitelist, []) : can(cidrhost(cidr, 0))] if ingress != null
    ]))
    error_message = "A whitelist holds CIDRs, such as 203.0.113.0/24."
  }
}

variable "metrics" {
  description = "Container Insights metrics, and the days that CloudWatch keeps their log group. Switched off, they keep the group and its retention."
  type = object({
    enabled        = optional(bool, true)
    data_retention = optional(number, 1)
  })
  default  = {}
  nullable = false

  validation {
    condition     = contains(local.retention_days, var.metrics.data_retention)
    error_message = "CloudWatch keeps logs for one of these numbers of days: ${join(", ", local.retention_days)}."
  }
}

variable "logging" {
  description = "The three log streams, and the days that CloudWatch keeps each. Only `applications` is on by default. A stream that is switched off keeps its log group and its retention."
  type = object({
    applications = optional(object({ enabled = bool, data_retention = optional(number, 1) }), { enabled = true })
    dataplane    = optional(object({ enabled = bool, data_retention = optional(number, 1) }), { enabled = false })
    host         = optional(object({ enabled = bool, data_retention = optional(number, 1) }), { enabled = false })
  })
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for stream in values(var.logging) : contains(local.retention_days, stream.data_retention)])
    error_message = "CloudWatch keeps logs for one of these numbers of days: ${join(", ", local.retention_days)}."
  }
}

variable "projects" {
  description = "Projects by name, as on windlass_project. A listed ARN that `authentication` lacks is admitted under its own name."
  type = map(object({
    namespace          = optional(string)
    resources          = optional(object({ cpu = optional(string), memory = optional(string), limit_cpu = optional(string), limit_memory = optional(string) }))
    container_defaults = optional(object({ cpu = optional(string), memory = optional(string), limit_cpu = optional(string), limit_memory = optional(string) }))
    pod_security       = optional(string)
    admin_user_arns    = optional(list(string), [])
    edit_user_arns     = optional(list(string), [])
    view_user_arns     = optional(list(string), [])
  }))
  default  = {}
  nullable = false

  validation {
    condition = alltrue([
      for arn in flatten([for project in var.projects : [project.admin_user_arns, project.edit_user_arns, project.view_user_arns]]) :
      can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:(user|role)/.+$", arn))
    ])
    error_message = "A project's members are ARNs of IAM users or roles, such as arn:aws:iam::123456789012:user/NAME."
  }
  validation {
    condition = length(setintersection(
      flatten([for project in var.projects : [project.admin_user_arns, project.edit_user_arns, project.view_user_arns]]),
      concat(
        [for role in var.authentication.roles : role.rolearn if role.username != role.rolearn && !contains(role.groups, "system:masters")],
        [for user in var.authentication.users : user.userarn if user.username != user.userarn && !contains(user.groups, "system:masters")],
      ),
    )) == 0
    error_message = "A project binds each member's ARN, so a member with another username in authentication would have no rights in it. Use the ARN as that username, or remove the entry."
  }
}

variable "timeout" {
  description = "Seconds to wait for each add-on."
  type        = number
  default     = 600
  nullable    = false
}
