//! Runs the real Traefik with the arguments of each installed controller, and sends it requests on loopback.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::{Access, Cluster, Process, Repository, eventually, free_port, items, scratch, text};

/// The one address in the admin controller's whitelist.
pub(super) const LISTED_CLIENT: &str = "127.0.0.2";
const OTHER_CLIENT: &str = "127.0.0.3";

pub(super) fn check(binary: &Path, cluster: &Cluster, releases: &Value) -> Result<()> {
    let backend = Repository::serve(&[]);
    let sites = cluster.namespace("sites");
    publish(
        &sites,
        &backend,
        &[
            ("admin", "console.admin.test"),
            ("traefik", "shop.apps.test"),
        ],
    )?;

    let files = scratch();
    let start = |key: &str| {
        Traefik::start(
            binary,
            &cluster.within(text(&releases[key]["namespace"])),
            &files.path().join(key),
        )
    };
    let (mut admin, mut default) = (start("ingress_admin")?, start("ingress_default")?);
    admin.await_route("console.admin.test")?;
    default.await_route("shop.apps.test")?;

    // The consoles' own pods do not run, so no request may get as far as them.
    let expected = [
        (
            &admin,
            LISTED_CLIENT,
            "http://argocd.admin.test",
            "301 https://argocd.admin.test/index.yaml",
        ),
        (
            &admin,
            LISTED_CLIENT,
            "http://dashboard.admin.test",
            "301 https://dashboard.admin.test/index.yaml",
        ),
        (&admin, LISTED_CLIENT, "https://console.admin.test", "200"),
        (&admin, OTHER_CLIENT, "https://console.admin.test", "403"),
        (&admin, LISTED_CLIENT, "https://shop.apps.test", "404"),
        (&default, OTHER_CLIENT, "http://shop.apps.test", "200"),
        (&default, OTHER_CLIENT, "https://shop.apps.test", "200"),
        (&default, LISTED_CLIENT, "https://console.admin.test", "404"),
    ];
    for (traefik, client, site, answer) in expected {
        let got = traefik.get(client, site);
        ensure!(
            got == answer,
            "{client} got {got:?} from {site}, not {answer:?}:\n{}",
            traefik.process.log()
        );
    }
    sites
        .kubectl(&["delete", "ingresses", "--all"])
        .assert_success();
    println!(
        "Traefik gave the right answer to {} requests",
        expected.len()
    );
    Ok(())
}

/// Makes an Ingress to the backend for each class and host. An endpoint may not be on loopback, but an external name may.
fn publish(namespace: &Access, backend: &Repository, sites: &[(&str, &str)]) -> Result<()> {
    let port: u16 = backend
        .url()
        .rsplit(':')
        .next()
        .context("the backend has no port")?
        .parse()?;
    let service =
        json!({"type": "ExternalName", "externalName": "localhost", "ports": [{"port": port}]});
    namespace.apply(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "backend"}, "spec": service}));
    for (class, host) in sites {
        let path = json!({"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "backend", "port": {"number": port}}}});
        let spec = json!({"ingressClassName": class, "rules": [{"host": host, "http": {"paths": [path]}}]});
        namespace.apply(json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": class}, "spec": spec}));
    }
    Ok(())
}

struct Traefik {
    process: Process,
    plain_port: u16,
    tls_port: u16,
}

impl Traefik {
    /// It has the rights of the chart's service account, and finds the chart's ConfigMap in `files`.
    fn start(binary: &Path, namespace: &Access, files: &Path) -> Result<Self> {
        let deployment = namespace
            .list("deployment")
            .pop()
            .context("the controller has no Deployment")?;
        let pod = &deployment["spec"]["template"]["spec"];
        fs::create_dir(files)?;
        for map in items(&pod["volumes"])
            .iter()
            .filter_map(|volume| volume["configMap"]["name"].as_str())
        {
            for (name, content) in namespace.get("configmap", map)["data"]
                .as_object()
                .into_iter()
                .flatten()
            {
                fs::write(files.join(name), text(content))?;
            }
        }

        let (plain_port, tls_port) = (free_port(), free_port());
        let on_this_machine =
            |argument: &str| match argument.split_once('=').map_or(argument, |(flag, _)| flag) {
                flag @ "--entryPoints.web.address" => format!("{flag}=127.0.0.1:{plain_port}"),
                flag @ "--entryPoints.websecure.address" => format!("{flag}=127.0.0.1:{tls_port}"),
                flag if flag.rsplit('.').next() == Some("address") => {
                    format!("{flag}=127.0.0.1:{}", free_port())
                }
                flag @ "--providers.file.directory" => format!("{flag}={}", files.display()),
                _ => argument.to_owned(),
            };
        let account = namespace.service_account(text(&pod["serviceAccountName"]));
        let kubeconfig = files.with_extension("kubeconfig");
        fs::write(&kubeconfig, account.kubeconfig_text())?;

        let rendered = items(&pod["containers"][0]["args"]).iter().map(text);
        let mut command = Command::new(binary);
        command
            .args(
                rendered
                    .filter(|argument| !argument.starts_with("--global."))
                    .map(on_this_machine),
            )
            .args([
                "--global.checkNewVersion=false",
                "--global.sendAnonymousUsage=false",
                "--providers.kubernetesingress.allowExternalNameServices=true",
            ])
            .env_clear()
            .env("KUBECONFIG", kubeconfig);
        Ok(Self {
            process: Process::spawn(command),
            plain_port,
            tls_port,
        })
    }

    fn await_route(&mut self, host: &str) -> Result<()> {
        let is_running = eventually("Traefik to load its routes", || {
            let is_running = self.process.is_running();
            (!is_running || self.get(LISTED_CLIENT, &format!("https://{host}")) == "200")
                .then_some(is_running)
        });
        ensure!(is_running, "Traefik did not start:\n{}", self.process.log());
        Ok(())
    }

    /// The status, and where it redirects to. Each request claims to be forwarded for the listed client.
    fn get(&self, client: &str, site: &str) -> String {
        let mut curl = Command::new("curl");
        curl.args([
            "--disable",
            "--silent",
            "--insecure",
            "--noproxy",
            "*",
            "--max-time",
            "10",
            "--output",
            "/dev/null",
        ])
        .args([
            "--write-out",
            "%{http_code} %{redirect_url}",
            "--interface",
            client,
        ])
        .args(["--header", &format!("X-Forwarded-For: {LISTED_CLIENT}")])
        .args([
            "--connect-to",
            &format!(":80:127.0.0.1:{}", self.plain_port),
        ])
        .args(["--connect-to", &format!(":443:127.0.0.1:{}", self.tls_port)])
        .arg(format!("{site}/index.yaml"));
        testbed::run(curl).stdout.trim().to_owned()
    }
}
