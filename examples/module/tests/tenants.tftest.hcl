variables {
  chart = "../demo/charts/hello"
}

run "each_tenant_gets_a_release" {
  variables {
    tenants = { red = {}, blue = {} }
  }

  assert {
    condition     = output.revisions == { red = 1, blue = 1 }
    error_message = "Each tenant should be at its first revision."
  }
}

run "a_change_upgrades_only_its_tenant" {
  variables {
    tenants = { red = { replicas = 2 }, blue = {} }
  }

  assert {
    condition     = output.revisions == { red = 2, blue = 1 }
    error_message = "Only red should have been upgraded."
  }

  assert {
    condition     = windlass_manifest.revision["red"].object.data.revision == "2"
    error_message = "The ConfigMap should follow the release."
  }
}
