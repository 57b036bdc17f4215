//! The way to the cluster through a proxy, beside kubectl.

use serde_json::{Value, json};
use testbed::{Cli, Namespace, Program, Proxy, run};

use crate::offline;

const READ: &str = r#"data "windlass_object" "it" {
    api_version = "v1"
    kind = "Namespace"
    metadata = { name = "default" }
    timeout = 10
}"#;

/// It reaches this machine, but Go does not take it for a loopback address, which would never be proxied.
const THIS_MACHINE: &str = "0.0.0.0";

struct Route {
    ns: Namespace,
    proxy: Proxy,
}

impl Route {
    fn new() -> Self {
        let ns = Namespace::new("proxy");
        Self {
            proxy: Proxy::to(&ns),
            ns,
        }
    }

    fn port(&self) -> &str {
        self.ns.host().rsplit(':').next().unwrap()
    }

    fn kubeconfig(&self, host: &str, proxy_url: &str) -> String {
        let mut config: Value = serde_json::from_str(&self.ns.kubeconfig_text()).unwrap();
        let cluster = &mut config["clusters"][0]["cluster"];
        cluster["server"] = json!(format!("https://{host}:{}", self.port()));
        cluster["tls-server-name"] = json!("127.0.0.1");
        cluster["proxy-url"] = json!(proxy_url);
        config.to_string()
    }

    /// Reads with kubectl and then with the provider, and returns the first request that each made of the proxy.
    fn read(&self, kubeconfig: &str, variables: &[(&str, &str)]) -> [Option<String>; 2] {
        let tf = offline(Cli::Tofu);
        tf.file("kubeconfig", kubeconfig);
        tf.provider(r#"config_path = "kubeconfig""#);
        tf.write(READ);
        let mut kubectl = Program::Kubectl.command();
        kubectl
            .env("KUBECONFIG", tf.path().join("kubeconfig"))
            .args(["get", "--raw", "/api"]);
        for (name, value) in variables {
            kubectl.env(name, value);
            tf.env(name, value);
        }
        run(kubectl).assert_success();
        let theirs = self.proxy.take_requests().into_iter().next();
        tf.apply();
        [theirs, self.proxy.take_requests().into_iter().next()]
    }
}

#[test]
fn the_environment_chooses_the_proxy_as_for_kubectl() {
    let route = Route::new();
    let (address, with_port) = (
        route.proxy.address().to_string(),
        format!("{THIS_MACHINE}:{}", route.port()),
    );
    for (host, no_proxy, is_proxied) in [
        ("127.0.0.1", "", false),
        (
            THIS_MACHINE,
            "localhost,,10.0.0.0/99,:1,http://x,0.0.0.0:1,",
            true,
        ),
        (THIS_MACHINE, "a b, 0.0.0.0/8 ,", false),
        (THIS_MACHINE, &with_port, false),
        ("cluster.test", ".cluster.test,uster.test", true),
    ] {
        let variables = [("https_proxy", address.as_str()), ("NO_PROXY", no_proxy)];
        let requests = route.read(&route.kubeconfig(host, ""), &variables);
        assert_eq!(
            requests.map(|request| request.is_some()),
            [is_proxied; 2],
            "{host} with {no_proxy}"
        );
    }
}

#[test]
fn a_kubeconfigs_proxy_wins_over_the_environment() {
    let route = Route::new();
    let (address, unused) = (route.proxy.address(), Proxy::to(&route.ns));
    let other = unused.address().to_string();
    for (host, proxy_url, expected) in [
        (
            "127.0.0.1",
            format!("http://me:p%40ss@{address}"),
            "Basic bWU6cEBzcw==",
        ),
        (
            "cluster.test",
            format!("socks5://{address}"),
            "SOCKS5 cluster.test",
        ),
    ] {
        let variables = [("HTTPS_PROXY", other.as_str()), ("NO_PROXY", "127.0.0.1")];
        for request in route.read(&route.kubeconfig(host, &proxy_url), &variables) {
            assert!(request.unwrap().contains(expected), "{proxy_url}");
        }
    }
    assert_eq!(unused.take_requests(), [""; 0]);
}

#[test]
fn proxy_url_wins_over_the_kubeconfig_and_an_error_hides_its_login() {
    let route = Route::new();
    let tf = offline(Cli::Terraform);
    let closed = format!("127.0.0.1:{}", testbed::free_port());
    tf.file(
        "kubeconfig",
        route.kubeconfig("cluster.test", &format!("http://me:hunter2@{closed}")),
    );
    tf.write(READ.replace("10", "1"));
    tf.provider(r#"config_path = "kubeconfig""#);
    tf.plan_error()
        .assert_contains(format!("proxy http://{closed}"))
        .assert_lacks("hunter2");

    tf.write(READ);
    tf.provider(format!(
        "config_path = \"kubeconfig\"\nproxy_url = \"{}\"",
        route.proxy.address()
    ));
    tf.apply();
    assert!(route.proxy.take_requests()[0].starts_with("CONNECT cluster.test:"));
}
