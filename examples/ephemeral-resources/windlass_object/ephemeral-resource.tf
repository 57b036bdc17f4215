ephemeral "windlass_object" "login" {
  api_version = "v1"
  kind        = "Secret"
  metadata    = { name = "database", namespace = "data" }
}

resource "windlass_manifest" "copy" {
  object = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "database", namespace = "shop" }
  }
  secret_data_wo         = ephemeral.windlass_object.login.secret_data
  secret_data_wo_version = 1
}
