# `make eks` runs this folder. AWS_ENDPOINT_URL sends every service to the stand-in.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    windlass = { source = "terraform.local/windlass/windlass" }
  }
}

provider "aws" {
  region                  = "us-east-1"
  access_key              = "test"
  secret_key              = "test"
  skip_metadata_api_check = true

  # This counts attempts. On a busy machine, a connection to moto sometimes closes before its answer is read.
  max_retries = 3

  # Should a request ignore the endpoint, it still goes nowhere else.
  https_proxy = var.endpoint
}

provider "windlass" {
  config_path = var.kubeconfig
}
