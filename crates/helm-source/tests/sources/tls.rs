use std::path::PathBuf;
use std::sync::Arc;

use helm_source::ChartRef;
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use crate::machine::{Machine, web, web_in};
use crate::server::Server;

fn authority_parameters(name: &str) -> CertificateParams {
    let mut parameters = CertificateParams::new([name.to_owned()]).unwrap();
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters
}

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Self {
        Self(
            CertifiedIssuer::self_signed(authority_parameters(name), KeyPair::generate().unwrap())
                .unwrap(),
        )
    }

    fn issue(&self, name: &str) -> (Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        (
            CertificateParams::new([name.to_owned()])
                .unwrap()
                .signed_by(&key, &self.0)
                .unwrap(),
            key,
        )
    }
}

fn serve((certificate, key): &(Certificate, KeyPair), clients: Option<&Authority>) -> Server {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(authority.0.der().clone()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .unwrap()
    });
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier)
        .with_single_cert(
            vec![certificate.der().clone()],
            key.serialize_der().try_into().unwrap(),
        )
        .unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let server = Server::listen(Some(Arc::new(config).into()));
    server.publish(&web("1.0.0"));
    server
}

fn trusting(server: &Server, ca_file: PathBuf) -> ChartRef {
    ChartRef {
        ca_file: Some(ca_file),
        ..web_in(&server.url, "")
    }
}

#[tokio::test]
async fn a_private_authority_must_be_named_or_waived() {
    let (machine, authority) = (Machine::new(), Authority::new("ours"));
    let server = serve(&authority.issue("127.0.0.1"), None);
    let saved_on_windows = format!("\u{feff}{}", authority.0.pem().replace('\n', "\r\n"));
    let ca_file = machine.write("ca.pem", saved_on_windows);

    assert_eq!(
        machine.version(&trusting(&server, ca_file.clone())).await,
        "1.0.0"
    );
    let waived = ChartRef {
        insecure_skip_tls_verify: true,
        ..web_in(&server.url, "")
    };
    assert_eq!(machine.version(&waived).await, "1.0.0");

    machine
        .refuses(&web_in(&server.url, ""), "set `repository_ca_file`")
        .await;
    let other = machine.write("other.pem", Authority::new("theirs").0.pem());
    machine
        .refuses(&trusting(&server, other), "UnknownIssuer")
        .await;
    let not_pem = machine.write("ca.der", authority.0.der());
    assert_eq!(
        machine
            .refuses(&trusting(&server, not_pem), "PEM")
            .await
            .argument(),
        "repository_ca_file"
    );
    let plain = Server::with(&[web("1.0.0")]);
    server.redirect("/index.yaml", format!("{}/index.yaml", plain.url));
    machine.refuses(&waived, "without TLS").await;
    let misnamed = serve(&authority.issue("elsewhere.test"), None);
    machine
        .refuses(&trusting(&misnamed, ca_file), "not valid for name")
        .await;
}

#[tokio::test]
async fn a_self_signed_server_is_its_own_authority_for_its_name_and_lifetime() {
    let machine = Machine::new();
    for (name, last_year, fault) in [
        ("127.0.0.1", 4000, None),
        ("127.0.0.1", 2001, Some("expired")),
        ("elsewhere.test", 4000, Some("not valid for name")),
    ] {
        let (mut parameters, key) = (authority_parameters(name), KeyPair::generate().unwrap());
        parameters.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        let identity = (parameters.self_signed(&key).unwrap(), key);
        let server = serve(&identity, None);
        let reference = trusting(&server, machine.write("ca.pem", identity.0.pem()));
        match fault {
            None => assert_eq!(machine.version(&reference).await, "1.0.0"),
            Some(text) => drop(machine.refuses(&reference, text).await),
        }
    }
}

#[tokio::test]
async fn a_client_certificate_is_shown_to_its_own_host_only() {
    let (machine, authority) = (Machine::new(), Authority::new("ours"));
    let identity = authority.issue("127.0.0.1");
    let (server, storage) = (
        serve(&identity, Some(&authority)),
        serve(&identity, Some(&authority)),
    );
    let (certificate, key) = authority.issue("client");
    let anonymous = trusting(&server, machine.write("ca.pem", authority.0.pem()));
    let keyless = ChartRef {
        cert_file: Some(machine.write("client.pem", certificate.pem())),
        ..anonymous.clone()
    };
    let reference = ChartRef {
        key_file: Some(machine.write("client.key", key.serialize_pem())),
        ..keyless.clone()
    };

    assert_eq!(machine.version(&reference).await, "1.0.0");
    machine.refuses(&anonymous, "client certificate").await;
    machine
        .refuses(&keyless, "needs `repository_key_file` too")
        .await;

    server.list(
        "web",
        "1.0.0",
        &format!("{}/web-1.0.0.tgz", storage.url),
        "",
    );
    machine.refuses(&reference, "client certificate").await;
    assert_eq!(
        machine
            .version(&ChartRef {
                pass_credentials: true,
                ..reference
            })
            .await,
        "1.0.0"
    );
}
