//! A real `docker-registry`, open, behind a password, or behind a token service.

use std::net::TcpStream;
use std::process::Command;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use helm_source::ChartRef;
use serde_json::{Value, json};
use testbed::{Chart, Process};

use crate::machine::{Machine, PASSWORD, USERNAME, web_in};
use crate::server::Server;

pub(crate) const IDENTITY_TOKEN: &str = "refresh-me";

pub(crate) struct Registry {
    pub(crate) host: String,
    process: Process,
    /// Where it keeps its files, and where charts are pushed from.
    publisher: Machine,
}

impl Registry {
    pub(crate) fn open() -> Self {
        Self::start(Machine::new(), &json!({}))
    }

    pub(crate) fn with_password() -> Self {
        let machine = Machine::new();
        let path = machine.write(
            "htpasswd",
            format!("{USERNAME}:{}\n", bcrypt::hash(PASSWORD, 4).unwrap()),
        );
        Self::start(
            machine,
            &json!({"auth": {"htpasswd": {"realm": "test", "path": path}}}),
        )
    }

    /// `service` grants tokens for `team/web` to the test's login and identity token.
    pub(crate) fn with_tokens(service: &Server) -> Self {
        let signing_key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let cert = rcgen::CertificateParams::default()
            .self_signed(&signing_key)
            .unwrap();
        let issuer = rcgen::CertifiedKey { cert, signing_key };
        let token = token(&issuer);
        service.rule(move |seen| {
            let refreshes = String::from_utf8_lossy(&seen.body)
                .contains(&format!("refresh_token={IDENTITY_TOKEN}"));
            Some(if seen.is_logged_in() {
                Ok(axum::Json(json!({"token": token})))
            } else if refreshes {
                Ok(axum::Json(json!({"access_token": token})))
            } else {
                Err(StatusCode::UNAUTHORIZED)
            })
        });
        let machine = Machine::new();
        let auth = json!({
            "realm": format!("{}/token", service.url),
            "service": "registry",
            "issuer": "issuer",
            "rootcertbundle": machine.write("issuer.pem", issuer.cert.pem()),
        });
        Self::start(machine, &json!({"auth": {"token": auth}}))
    }

    fn start(publisher: Machine, settings: &Value) -> Self {
        let host = format!("127.0.0.1:{}", testbed::free_port());
        let mut config = settings.clone();
        config["version"] = json!("0.1");
        config["http"] = json!({"addr": host});
        config["storage"] = json!({"filesystem": {"rootdirectory": publisher.path("storage")}});
        let mut command = Command::new("docker-registry");
        command
            .arg("serve")
            .arg(publisher.write("config.yaml", go_yaml::to_string(&config)));
        let process = Process::spawn(command);
        testbed::wait_until("the registry to listen", || {
            TcpStream::connect(&host).is_ok()
        });
        Self {
            host,
            process,
            publisher,
        }
    }

    pub(crate) fn url(&self) -> String {
        format!("oci://{}/team", self.host)
    }

    pub(crate) fn push(&self, chart: &Chart) {
        self.push_file(&self.publisher.write("chart.tgz", chart.archive()));
    }

    pub(crate) fn push_file(&self, archive: &std::path::Path) {
        let login = [
            "--plain-http",
            "--username",
            USERNAME,
            "--password",
            PASSWORD,
        ];
        self.publisher.helm(
            &[
                &["push", archive.to_str().unwrap(), &self.url()],
                &login[..],
            ]
            .concat(),
        );
    }

    pub(crate) fn web(&self, version: &str) -> ChartRef {
        ChartRef {
            plain_http: true,
            ..web_in(&self.url(), version)
        }
    }

    pub(crate) fn manifest_digest(&self, tag: &str) -> String {
        let link = format!(
            "storage/docker/registry/v2/repositories/team/web/_manifests/tags/{tag}/current/link"
        );
        std::fs::read_to_string(self.publisher.path(&link)).unwrap()
    }

    /// The paths that Windlass asked for, from the access log.
    pub(crate) fn requests(&self) -> Vec<String> {
        let log = self.process.log();
        let ours = log.lines().filter(|line| line.contains("Windlass/"));
        ours.filter_map(|line| Some(line.split_once("\"GET ")?.1.split(' ').next()?.to_owned()))
            .collect()
    }
}

fn token(issuer: &rcgen::CertifiedKey<rcgen::KeyPair>) -> String {
    let header =
        json!({"typ": "JWT", "alg": "ES256", "x5c": [BASE64_STANDARD.encode(issuer.cert.der())]});
    let claims = json!({
        "iss": "issuer",
        "sub": USERNAME,
        "aud": "registry",
        "exp": u32::MAX,
        "access": [{"type": "repository", "name": "team/web", "actions": ["pull", "push"]}],
    });
    let signed = [header, claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let key = EcdsaKeyPair::from_pkcs8(
        &ECDSA_P256_SHA256_FIXED_SIGNING,
        &issuer.signing_key.serialize_der(),
    );
    let signature = key
        .unwrap()
        .sign(&SystemRandom::new(), signed.as_bytes())
        .unwrap();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}
