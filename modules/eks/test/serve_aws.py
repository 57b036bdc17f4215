"""Serves moto on a loopback port, with the parts of EKS that it lacks and an account to start from.

Usage: serve_aws.py PORT
"""

import base64
import json
import logging
import os
import re
import sys
import threading

os.environ.update(MOTO_IAM_LOAD_MANAGED_POLICIES="true", MOTO_ACM_VALIDATION_WAIT="1", MOTO_EC2_LOAD_DEFAULT_AMIS="false")

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

MOTO = DomainDispatcherApplication(create_backend_app)
# What moto does not keep, by the path at which the API describes it.
kept = {}


def reply(body, status=200):
    return Response(json.dumps(body), status, content_type="application/json")


def not_found():
    response = reply({"message": "not found"}, 404)
    response.headers["x-amzn-errortype"] = "ResourceNotFoundException"
    return response


def collection(request, parent, name, wrapper, key, defaults):
    """Creates, describes and deletes the members of a collection under a cluster."""
    if request.method == "POST":
        member = defaults | request.get_json(force=True)
        kept[f"{parent}/{member[key]}"] = member
        return reply({wrapper: member})
    path = f"{parent}/{name}"
    member = kept.pop(path, None) if request.method == "DELETE" else kept.get(path)
    return reply({wrapper: member}) if member else not_found()


def access_policies(request, entry, policy):
    if entry not in kept:
        return not_found()
    policies = kept.setdefault(f"{entry}/policies", {})
    if request.method == "POST":
        association = request.get_json(force=True) | {"associatedAt": 1, "modifiedAt": 1}
        policies[association["policyArn"]] = association
        return reply({"associatedAccessPolicy": association})
    if request.method == "DELETE":
        del policies[policy]
    return reply({"associatedAccessPolicies": list(policies.values())})


def through_moto(request):
    """Passes a request on, and completes a cluster or a node group with what moto dropped."""
    sent = request.get_data()
    response = Response.from_app(MOTO, Request.from_values(
        path=request.path, base_url=request.host_url, method=request.method, headers=list(request.headers), data=sent,
    ).environ, buffered=True)
    body = json.loads(response.get_data())
    for wrapper, name, dropped in [("cluster", "name", "accessConfig"), ("nodegroup", "nodegroupName", "updateConfig")]:
        if described := body.get(wrapper):
            key = f"{wrapper} {described[name]}"
            if request.method == "POST":
                kept[key] = json.loads(sent)[dropped]
            described[dropped] = kept[key]
            described.pop("remoteAccess", None)
            described["certificateAuthority"] = {"data": base64.b64encode(b"a certificate").decode()}
            if wrapper == "cluster":
                described["identity"]["oidc"]["issuer"] += described["name"]
            return reply(body)
    return response


@Request.application
def serve(request):
    if "/eks/aws4_request" not in request.headers.get("Authorization", "") or request.path.startswith("/tags/"):
        return MOTO
    if match := re.fullmatch(r"(/clusters/[^/]+/access-entries/.+)/access-policies/?(.*)", request.path):
        return access_policies(request, *match.groups())
    if match := re.fullmatch(r"(/clusters/([^/]+)/(access-entries|addons))/?(.*)", request.path):
        parent, cluster, kind, name = match.groups()
        common = {"clusterName": cluster, "createdAt": 1, "modifiedAt": 1}
        if kind == "addons":
            return collection(request, parent, name, "addon", "addonName", common | {"status": "ACTIVE"})
        return collection(request, parent, name, "accessEntry", "principalArn", common)
    return through_moto(request)


def fill_account(endpoint):
    session = boto3.Session("test", "test", region_name="us-east-1")
    ec2, iam, route53 = (session.client(service, endpoint_url=endpoint) for service in ["ec2", "iam", "route53"])

    # The default VPC's subnets are public through its main route table, and two more are private.
    vpc = ec2.describe_vpcs()["Vpcs"][0]["VpcId"]
    main = ec2.describe_route_tables()["RouteTables"][0]["RouteTableId"]
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    ec2.create_route(RouteTableId=main, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    isolated = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    for block, zone in [("172.31.200.0/24", "us-east-1a"), ("172.31.201.0/24", "us-east-1b")]:
        subnet = ec2.create_subnet(VpcId=vpc, CidrBlock=block, AvailabilityZone=zone)["Subnet"]["SubnetId"]
        ec2.associate_route_table(RouteTableId=isolated, SubnetId=subnet)

    for name in ["example.co.uk", "admin.example.co.uk", "ps.example.co.uk"]:
        route53.create_hosted_zone(Name=name, CallerReference=name)
    route53.create_hosted_zone(
        Name="apps.example.co.uk", CallerReference="private",
        VPC={"VPCRegion": "us-east-1", "VPCId": vpc}, HostedZoneConfig={"PrivateZone": True},
    )

    iam.create_user(UserName="alice", Path="/ops/")
    iam.create_user(UserName="bob")
    iam.create_role(RoleName="deploy", Path="/ci/jobs/", AssumeRolePolicyDocument="{}")


def main():
    port = int(sys.argv[1])
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = threading.Thread(target=make_server("127.0.0.1", port, serve, threaded=True).serve_forever)
    server.start()
    fill_account(f"http://127.0.0.1:{port}")
    print("ready", flush=True)
    server.join()


main()
