variable "install_yaml" {
  type = string
}

resource "windlass_manifest" "each" {
  for_each = provider::windlass::manifest_decode(var.install_yaml)

  # `object = each.value` also works, for anything but a Secret with data.
  yaml = yamlencode(each.value)
}
