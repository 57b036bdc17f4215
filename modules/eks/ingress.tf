locals {
  ingresses = {
    for name, ingress in { admin = var.networking.admin, default = var.networking.default } : name => merge(ingress, {
      public = coalesce(ingress.public, name != "admin" || ingress.whitelist != null)
      tls = {
        enabled = coalesce(ingress.tls.enabled, ingress.enable_tls_termination, true)
        domain  = coalesce(ingress.tls.domain, ingress.domain)
        zone_id = ingress.tls.zone_id
      }
    }) if ingress != null
  }

  # Each domain's own suffixes, the longest first.
  domain_suffixes = {
    for name, ingress in local.ingresses :
    name => [for start in range(length(split(".", ingress.tls.domain))) : join(".", slice(split(".", ingress.tls.domain), start, length(split(".", ingress.tls.domain))))]
  }

  # ACM validates only through public zones.
  matching_zones = {
    for name, ingress in local.ingresses : name => [
      for pair in setproduct(local.domain_suffixes[name], keys(data.aws_route53_zone.all)) : pair[1]
      if data.aws_route53_zone.all[pair[1]].name == pair[0] && !(ingress.tls.enabled && data.aws_route53_zone.all[pair[1]].private_zone)
    ]
  }

  # A zone that someone adds later may match better, but the records stay where they are.
  zone_ids = {
    for name, ingress in local.ingresses : name => coalesce(
      ingress.tls.zone_id,
      concat([for id in local.matching_zones[name] : id if id == terraform_data.discovered_zone[name].input], local.matching_zones[name])...
    )
  }

  # Two controllers may share a certificate.
  certificates = { for name, ingress in local.ingresses : ingress.tls.domain => name... if ingress.tls.enabled }
}

data "aws_route53_zones" "all" {
  count = length(local.ingresses) > 0 ? 1 : 0
}

data "aws_route53_zone" "all" {
  for_each = toset(flatten(data.aws_route53_zones.all[*].ids))
  zone_id  = each.key
}

resource "terraform_data" "discovered_zone" {
  for_each         = local.ingresses
  input            = try(local.matching_zones[each.key][0], null)
  triggers_replace = each.value.tls.domain

  lifecycle {
    ignore_changes = [input]

    precondition {
      condition     = each.value.tls.zone_id != null || length(local.matching_zones[each.key]) > 0
      error_message = "No hosted zone in this account holds ${each.value.tls.domain}; with TLS it must be a public one. Create it first, or set networking.${each.key}.tls.zone_id."
    }
  }
}

data "aws_route53_zone" "ingress" {
  for_each = local.ingresses
  zone_id  = local.zone_ids[each.key]
}

resource "aws_acm_certificate" "ingress" {
  for_each          = local.certificates
  domain_name       = "*.${each.key}"
  validation_method = "DNS"
  tags              = var.tags

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_record" "validation" {
  for_each        = local.certificates
  zone_id         = local.zone_ids[each.value[0]]
  name            = one(aws_acm_certificate.ingress[each.key].domain_validation_options).resource_record_name
  type            = one(aws_acm_certificate.ingress[each.key].domain_validation_options).resource_record_type
  records         = [one(aws_acm_certificate.ingress[each.key].domain_validation_options).resource_record_value]
  ttl             = 60
  allow_overwrite = true
}

resource "aws_acm_certificate_validation" "ingress" {
  for_each                = local.certificates
  certificate_arn         = aws_acm_certificate.ingress[each.key].arn
  validation_record_fqdns = [aws_route53_record.validation[each.key].fqdn]
}
