# The changes that the guide says replace node groups, or the cluster.

module "full" {
  node_groups = [
    { name = "default", instance_type = "t4g.medium" },
    { name = "batch", instance_type = "m6g.8xlarge", min_count = 0, max_count = 9, subnets_type = "public" },
  ]
}

module "bare" {
  name = "renamed"
}
