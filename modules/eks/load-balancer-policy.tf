# The permissions that version 3.5.0 of the AWS Load Balancer Controller documents. Review them when its pin moves.
locals {
  load_balancer_unconditional = {
    acm         = ["DescribeCertificate", "ListCertificates"]
    cognito-idp = ["DescribeUserPoolClient"]
    ec2 = [
      "AuthorizeSecurityGroupIngress", "CreateSecurityGroup", "DescribeAccountAttributes", "DescribeAddresses",
      "DescribeAvailabilityZones", "DescribeCoipPools", "DescribeInstances", "DescribeInternetGateways",
      "DescribeIpamPools", "DescribeNetworkInterfaces", "DescribeRouteTables", "DescribeSecurityGroups",
      "DescribeSubnets", "DescribeTags", "DescribeVpcPeeringConnections", "DescribeVpcs", "GetCoipPoolUsage",
      "GetSecurityGroupsForVpc", "RevokeSecurityGroupIngress",
    ]
    elasticloadbalancing = [
      "AddListenerCertificates", "CreateListener", "CreateRule", "DeleteListener", "DeleteRule",
      "DescribeCapacityReservation", "DescribeListenerAttributes", "DescribeListenerCertificates",
      "DescribeListeners", "DescribeLoadBalancerAttributes", "DescribeLoadBalancers", "DescribeRules",
      "DescribeSSLPolicies", "DescribeTags", "DescribeTargetGroupAttributes", "DescribeTargetGroups",
      "DescribeTargetHealth", "DescribeTrustStores", "ModifyListener", "ModifyRule", "RemoveListenerCertificates",
      "SetRulePriorities", "SetWebAcl",
    ]
    iam          = ["GetServerCertificate", "ListServerCertificates"]
    shield       = ["CreateProtection", "DeleteProtection", "DescribeProtection", "GetSubscriptionState"]
    waf-regional = ["AssociateWebACL", "DisassociateWebACL", "GetWebACL", "GetWebACLForResource"]
    wafv2        = ["AssociateWebACL", "DisassociateWebACL", "GetWebACL", "GetWebACLForResource"]
  }

  # In a Null condition, "false" means that the tag is present.
  creates_own = { "aws:RequestTag/elbv2.k8s.aws/cluster" = "false" }
  is_own      = { "aws:ResourceTag/elbv2.k8s.aws/cluster" = "false" }
  retags_own  = merge(local.is_own, { "aws:RequestTag/elbv2.k8s.aws/cluster" = "true" })

  elb             = "arn:${local.partition}:elasticloadbalancing:*:*"
  elb_resources   = [for path in ["targetgroup/*/*", "loadbalancer/net/*/*", "loadbalancer/app/*/*"] : "${local.elb}:${path}"]
  elb_listeners   = [for pair in setproduct(["listener", "listener-rule"], ["net", "app"]) : "${local.elb}:${join("/", pair)}/*/*/*"]
  elb_tagging     = ["elasticloadbalancing:AddTags", "elasticloadbalancing:RemoveTags"]
  security_groups = "arn:${local.partition}:ec2:*:*:security-group/*"

  load_balancer_statements = [
    {
      Action   = flatten([for service, actions in local.load_balancer_unconditional : formatlist("${service}:%s", actions)])
      Resource = "*"
    },
    {
      Action    = "iam:CreateServiceLinkedRole"
      Resource  = "*"
      Condition = { StringEquals = { "iam:AWSServiceName" = "elasticloadbalancing.amazonaws.com" } }
    },
    {
      Action    = ["elasticloadbalancing:CreateLoadBalancer", "elasticloadbalancing:CreateTargetGroup"]
      Resource  = "*"
      Condition = { Null = local.creates_own }
    },
    {
      Action = concat(["ec2:DeleteSecurityGroup"], formatlist("elasticloadbalancing:%s", [
        "DeleteLoadBalancer", "DeleteTargetGroup", "ModifyCapacityReservation", "ModifyIpPools",
        "ModifyListenerAttributes", "ModifyLoadBalancerAttributes", "ModifyTargetGroup",
        "ModifyTargetGroupAttributes", "SetIpAddressType", "SetSecurityGroups", "SetSubnets",
      ]))
      Resource  = "*"
      Condition = { Null = local.is_own }
    },
    {
      Action    = "ec2:CreateTags"
      Resource  = local.security_groups
      Condition = { StringEquals = { "ec2:CreateAction" = "CreateSecurityGroup" }, Null = local.creates_own }
    },
    {
      Action    = "elasticloadbalancing:AddTags"
      Resource  = local.elb_resources
      Condition = { StringEquals = { "elasticloadbalancing:CreateAction" = ["CreateTargetGroup", "CreateLoadBalancer"] }, Null = local.creates_own }
    },
    { Action = ["ec2:CreateTags", "ec2:DeleteTags"], Resource = local.security_groups, Condition = { Null = local.retags_own } },
    { Action = local.elb_tagging, Resource = local.elb_resources, Condition = { Null = local.retags_own } },
    { Action = local.elb_tagging, Resource = local.elb_listeners },
    { Action = ["elasticloadbalancing:RegisterTargets", "elasticloadbalancing:DeregisterTargets"], Resource = "${local.elb}:targetgroup/*/*" },
  ]
}
