"""The parts of the EKS API that moto lacks: access entries, add-ons, and updates."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any

from werkzeug.wrappers import Request, Response

Json = dict[str, Any]

FINISHED_UPDATE = {"update": {"id": "1", "status": "Successful"}}
# The fields of a request that moto drops or replaces.
KEPT_FIELDS = ["accessConfig", "launchTemplate", "resourcesVpcConfig", "scalingConfig", "updateConfig", "version"]


def reply(body: Json, status: int = 200) -> Response:
    return Response(json.dumps(body), status, content_type="application/json")


def refuse(status: int, error: str, message: str) -> Response:
    response = reply({"message": message}, status)
    response.headers["x-amzn-errortype"] = error
    return response


def not_found() -> Response:
    return refuse(404, "ResourceNotFoundException", "not found")


def addon_versions(request: Request) -> Response:
    """Gives each Kubernetes version a default add-on version of the same number."""
    version = {"addonVersion": f"v{request.args['kubernetesVersion']}.0", "compatibilities": [{"defaultVersion": True}]}
    return reply({"addons": [{"addonName": request.args["addonName"], "addonVersions": [version]}]})


class Eks:
    def __init__(self, moto: Callable[[Request], Response], vpc_of: Callable[[str], str]) -> None:
        self.moto = moto
        self.vpc_of = vpc_of
        # What moto does not keep, by the path at which the API describes it.
        self.kept: dict[str, Json] = {}

    def serve(self, request: Request) -> Response:
        path = request.path
        if path == "/addons/supported-versions":
            return addon_versions(request)
        if path.startswith("/tags/"):
            return self.tag(request)
        if re.fullmatch(r"/clusters/[^/]+/updates/.+", path):
            return reply(FINISHED_UPDATE)
        if match := re.fullmatch(r"(/clusters/.+)/(update|updates|update-config|update-version)", path):
            return self.update(request, match[1])
        if match := re.fullmatch(r"(/clusters/[^/]+/access-entries/.+)/access-policies/?(.*)", path):
            return self.access_policies(request, match[1], match[2])
        if match := re.fullmatch(r"/clusters/([^/]+)/(access-entries|addons)/?(.*)", path):
            return self.member(request, match[1], match[2], match[3])
        return self.through_moto(request)

    def update(self, request: Request, path: str) -> Response:
        sent = request.get_json(force=True)
        if (size := sent.get("scalingConfig")) is not None:
            size = self.kept[path]["scalingConfig"] | size
            if not size["minSize"] <= size["desiredSize"] <= size["maxSize"]:
                return refuse(400, "InvalidParameterException", "The desired size is outside the limits")
        for field, value in sent.items():
            self.kept[path][field] = self.kept[path].get(field, {}) | value if isinstance(value, dict) else value
        return reply(FINISHED_UPDATE)

    def member(self, request: Request, cluster: str, collection: str, name: str) -> Response:
        """Creates, changes, describes or deletes an access entry or an add-on."""
        wrapper, key = ("addon", "addonName") if collection == "addons" else ("accessEntry", "principalArn")
        parent = f"/clusters/{cluster}/{collection}"
        if request.method == "POST":
            sent = request.get_json(force=True)
            name = name or sent[key]
            arn = f"arn:aws:eks:us-east-1:123456789012:{collection}/{cluster}/{name}"
            defaults = {
                "clusterName": cluster,
                "createdAt": 1,
                "modifiedAt": 1,
                "status": "ACTIVE",
                f"{wrapper}Arn": arn,
            }
            self.kept.setdefault(f"{parent}/{name}", defaults).update(sent)
        path = f"{parent}/{name}"
        member = self.kept.pop(path, None) if request.method == "DELETE" else self.kept.get(path)
        return reply({wrapper: member}) if member else not_found()

    def tag(self, request: Request) -> Response:
        arn = request.path.removeprefix("/tags/")
        for member in self.kept.values():
            if arn in member.values():
                tags = member.setdefault("tags", {})
                if request.method == "POST":
                    tags.update(request.get_json(force=True)["tags"])
                for key in request.args.getlist("tagKeys"):
                    del tags[key]
                return reply({"tags": tags})
        return not_found()

    def access_policies(self, request: Request, entry: str, policy: str) -> Response:
        if entry not in self.kept:
            return not_found()
        policies = self.kept.setdefault(f"{entry}/policies", {})
        if request.method == "POST":
            association = request.get_json(force=True) | {"associatedAt": 1, "modifiedAt": 1}
            policies[association["policyArn"]] = association
            return reply({"associatedAccessPolicy": association})
        if request.method == "DELETE":
            del policies[policy]
        return reply({"associatedAccessPolicies": list(policies.values())})

    def through_moto(self, request: Request) -> Response:
        """Passes a request on, and completes a cluster or a node group with what moto dropped."""
        response = self.moto(request)
        body = json.loads(response.get_data())
        for wrapper, name, arn in [("cluster", "name", "arn"), ("nodegroup", "nodegroupName", "nodegroupArn")]:
            if described := body.get(wrapper):
                path = request.path
                if request.method == "POST":
                    path += f"/{described[name]}"
                    sent = request.get_json(force=True)
                    self.kept[path] = {field: sent[field] for field in KEPT_FIELDS if field in sent}
                    self.kept[path] |= {arn: described[arn], "tags": sent.get("tags", {})}
                described |= self.kept[path]
                described.pop("remoteAccess", None)
                if wrapper == "cluster":
                    self.complete_cluster(described)
                return reply(body)
        return response

    def complete_cluster(self, cluster: Json) -> None:
        cluster["certificateAuthority"] = {"data": base64.b64encode(b"a certificate").decode()}
        cluster["identity"]["oidc"]["issuer"] += cluster["name"]
        network = cluster["resourcesVpcConfig"]
        if "vpcId" not in network:
            network["vpcId"] = self.vpc_of(network["subnetIds"][0])
