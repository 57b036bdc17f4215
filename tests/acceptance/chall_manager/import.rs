use testbed::Namespace;

use crate::tofu;

const ADDRESS: &str = "windlass_chall_manager.it";
const EVERYTHING: &str = r#"
    resource "windlass_chall_manager" "it" {
      name                = var.namespace
      namespace           = var.namespace
      tag                 = "v0.6.3"
      registry            = "registry.test/mirror"
      image_pull_secrets  = ["pull"]
      log_level           = "debug"
      janitor_mode        = "ticker"
      janitor_ticker      = "5m"
      janitor_limits      = { memory = "64Mi" }
      romeo_claim_name    = "coverage"
      service_account     = "own"
      requests            = { cpu = "100m" }
      envs                = { LOG_LEVEL = "warn", PRICE = "$(five)", EMPTY = "" }
      secret_envs         = { TOKEN = "swordfish" }
      run_as_root         = true
      swagger             = true
      expose              = true
      expose_cidrs        = ["192.0.2.0/24"]
      egress_cidrs        = ["10.1.0.0/16"]
      target_egress_cidrs = ["10.2.0.0/16"]
      api_server_cidrs    = ["10.3.0.1/32"]
      api_server_ports    = [6443]
      otel                = { endpoint = "dns://collector:4317", service_name = "ctf", insecure = true }
      oci_insecure        = true
      oci_username        = "robot"
      oci_password        = "hunter2"
      wait                = false
    }
"#;

#[test]
fn an_import_reads_every_argument_back() {
    let ns = Namespace::new("cm-import");
    let (first, second) = (tofu(&ns), tofu(&ns));
    first.write(EVERYTHING);
    first.apply();
    second.write(EVERYTHING);
    second.import(ADDRESS, format!("{ns}/{ns}"));

    let (applied, imported) = (first.attributes(ADDRESS), second.attributes(ADDRESS));
    let names = EVERYTHING
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    for name in names.filter(|name| *name != "wait") {
        assert_eq!(imported[name], applied[name], "{name}");
    }
}
