# The ARNs and accounts whose entries the resource takes over, separated by commas.
tofu import windlass_cluster_auth.platform arn:aws:iam::123456789012:role/deployer,arn:aws:iam::123456789012:user/alice
