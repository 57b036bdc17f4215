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

run "the_plan_scales_red_and_touches_nothing_else" {
  command = plan

  variables {
    tenants = { red = { replicas = 2 }, blue = {} }
  }

  assert {
    condition     = strcontains(windlass_helm_release.tenant["red"].changes["Deployment ${var.prefix}-red/red"], "spec.replicas: 1 -> 2")
    error_message = "The plan should scale red's Deployment."
  }

  assert {
    condition     = length(windlass_helm_release.tenant["blue"].changes) == 0
    error_message = "The plan should leave blue alone."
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
