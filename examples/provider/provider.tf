terraform {
  required_providers {
    windlass = {
      source = "terraform.local/windlass/windlass"
    }
  }
}

provider "windlass" {
  config_path    = "~/.kube/config"
  config_context = "staging"
}
