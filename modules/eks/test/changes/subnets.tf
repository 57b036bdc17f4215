# Naming subnets replaces only the groups whose subnets change.

module "full" {
  private_subnet_ids = data.aws_subnets.private.ids
  public_subnet_ids  = data.aws_subnets.public.ids
}
