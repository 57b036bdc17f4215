"""The AWS account that the tests start from, and what other people later do to it.

Usage: account.py ENDPOINT, which makes the later changes.
"""

import sys
from typing import Any

import boto3


def client(service: str, endpoint: str) -> Any:
    return boto3.Session("test", "test", region_name="us-east-1").client(service, endpoint_url=endpoint)


def default_vpc(ec2: Any) -> str:
    return str(ec2.describe_vpcs(Filters=[{"Name": "is-default", "Values": ["true"]}])["Vpcs"][0]["VpcId"])


def create_subnet(ec2: Any, block: str, zone: str) -> str:
    return str(ec2.create_subnet(VpcId=default_vpc(ec2), CidrBlock=block, AvailabilityZone=zone)["Subnet"]["SubnetId"])


def isolate(ec2: Any, subnet: str) -> None:
    table = ec2.create_route_table(VpcId=default_vpc(ec2))["RouteTable"]["RouteTableId"]
    ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)


def fill(endpoint: str) -> None:
    ec2, iam, route53 = (client(service, endpoint) for service in ["ec2", "iam", "route53"])

    # The default VPC's subnets are public through its main route table, and two more are private.
    vpc = default_vpc(ec2)
    main = ec2.describe_route_tables()["RouteTables"][0]["RouteTableId"]
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    ec2.create_route(RouteTableId=main, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    isolate(ec2, create_subnet(ec2, "172.31.200.0/24", "us-east-1a"))
    isolate(ec2, create_subnet(ec2, "172.31.201.0/24", "us-east-1b"))

    for name in ["example.co.uk", "admin.example.co.uk", "ps.example.co.uk"]:
        route53.create_hosted_zone(Name=name, CallerReference=name)
    route53.create_hosted_zone(
        Name="apps.example.co.uk",
        CallerReference="private",
        VPC={"VPCRegion": "us-east-1", "VPCId": vpc},
        HostedZoneConfig={"PrivateZone": True},
    )

    iam.create_user(UserName="alice", Path="/ops/")
    iam.create_user(UserName="bob")
    iam.create_role(RoleName="deploy", Path="/ci/jobs/", AssumeRolePolicyDocument="{}")


def change(endpoint: str) -> None:
    """Changes each thing that the module discovers, and scales a node group as the autoscaler would."""
    ec2, eks, logs, route53 = (client(service, endpoint) for service in ["ec2", "eks", "logs", "route53"])

    create_subnet(ec2, "172.31.210.0/24", "us-east-1a")
    isolate(ec2, create_subnet(ec2, "172.31.211.0/24", "us-east-1c"))
    in_one_zone = ec2.describe_subnets(Filters=[{"Name": "availability-zone", "Values": ["us-east-1d"]}])
    isolate(ec2, in_one_zone["Subnets"][0]["SubnetId"])

    route53.create_hosted_zone(Name="eu.admin.example.co.uk", CallerReference="longer")
    logs.create_log_group(logGroupName="/aws/containerinsights/full/dataplane")

    (batch,) = (name for name in eks.list_nodegroups(clusterName="full")["nodegroups"] if "batch" in name)
    eks.update_nodegroup_config(clusterName="full", nodegroupName=batch, scalingConfig={"desiredSize": 7})


if __name__ == "__main__":
    change(sys.argv[1])
