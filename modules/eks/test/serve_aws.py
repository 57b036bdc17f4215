"""Serves moto on a loopback port, with the parts of EKS that it lacks and an account to start from.

Usage: serve_aws.py PORT
"""

import logging
import os
import sys
import threading
from wsgiref.types import WSGIApplication

from moto import settings
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

import account
from eks_api import Eks


def application(endpoint: str) -> WSGIApplication:
    moto = DomainDispatcherApplication(create_backend_app)
    ec2 = account.client("ec2", endpoint)

    def ask_moto(request: Request) -> Response:
        # A copy, since the request's body can be read only once.
        copy = Request.from_values(
            path=request.path,
            base_url=request.host_url,
            method=request.method,
            headers=list(request.headers),
            data=request.get_data(),
        )
        return Response.from_app(moto, copy.environ, buffered=True)

    def vpc_of(subnet: str) -> str:
        return str(ec2.describe_subnets(SubnetIds=[subnet])["Subnets"][0]["VpcId"])

    eks = Eks(ask_moto, vpc_of)

    @Request.application
    def serve(request: Request) -> WSGIApplication:
        return eks.serve(request) if "/eks/aws4_request" in request.headers.get("Authorization", "") else moto

    return serve


def main() -> None:
    os.environ.update(MOTO_IAM_LOAD_MANAGED_POLICIES="true", MOTO_EC2_LOAD_DEFAULT_AMIS="false")
    settings.ACM_VALIDATION_WAIT = 1
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    port = int(sys.argv[1])
    endpoint = f"http://127.0.0.1:{port}"
    server = threading.Thread(target=make_server("127.0.0.1", port, application(endpoint), threaded=True).serve_forever)
    server.start()
    account.fill(endpoint)
    print("ready", flush=True)
    server.join()


if __name__ == "__main__":
    main()
