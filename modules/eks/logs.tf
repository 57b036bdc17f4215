locals {
  retention_days   = [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
  log_group_prefix = "/aws/containerinsights/${var.name}"

  # Other collectors use the same names, so a tag tells the module's log groups from theirs.
  log_group_owner_tag = "windlass.dev/cluster"

  log_streams = {
    performance = merge(var.metrics, { addon = "adot" })
    application = merge(var.logging.applications, { addon = "fluent_bit" })
    dataplane   = merge(var.logging.dataplane, { addon = "fluent_bit" })
    host        = merge(var.logging.host, { addon = "fluent_bit" })
  }

  # A stream that is switched off keeps its group. It also keeps its retention, since a shorter one would delete events.
  log_retention = merge(
    {
      for name, group in data.aws_cloudwatch_log_group.existing : name => group.retention_in_days
      if try(group.tags[local.log_group_owner_tag], null) == var.name
    },
    { for name, stream in local.log_streams : name => stream.data_retention if stream.enabled && local.selected[stream.addon] },
  )
}

data "aws_cloudwatch_log_groups" "existing" {
  log_group_name_prefix = "${local.log_group_prefix}/"
}

data "aws_cloudwatch_log_group" "existing" {
  for_each = toset([
    for name in keys(local.log_streams) : name
    if contains(data.aws_cloudwatch_log_groups.existing.log_group_names, "${local.log_group_prefix}/${name}")
  ])
  name = "${local.log_group_prefix}/${each.key}"
}

resource "aws_cloudwatch_log_group" "this" {
  for_each          = local.log_retention
  name              = "${local.log_group_prefix}/${each.key}"
  retention_in_days = each.value
  tags              = merge(var.tags, { (local.log_group_owner_tag) = var.name })
}
