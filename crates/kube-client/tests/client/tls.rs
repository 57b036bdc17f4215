//! Which servers are trusted and which client certificates work, beside kubectl.

use std::fs;

use axum::{Json, Router};
use base64::{Engine, prelude::BASE64_STANDARD};
use kube_client::Freshness;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, SigningKey, date_time_ymd,
};
use serde_json::json;
use testbed::{Identity, Namespace, Process, Program, Server, free_port, wait_until};

use crate::fixture::connect;
use crate::kubectl::{Files, kubeconfig, with_user};

type Change = fn(&mut CertificateParams);

const PLAIN: Change = |_| {};
const AUTHORITY: Change = |params| params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
const EXPIRED: Change = |params| params.not_after = date_time_ymd(2001, 1, 1);
const EARLY: Change = |params| params.not_before = date_time_ymd(4000, 1, 1);
const NAMELESS: Change = |params| params.subject_alt_names.clear();
const FOR_CLIENTS: Change =
    |params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
const NOT_FOR_SIGNING: Change =
    |params| params.key_usages = vec![KeyUsagePurpose::DigitalSignature];

/// A certificate for 127.0.0.1.
struct Certificate {
    params: CertificateParams,
    key: KeyPair,
    pem: String,
}

impl Certificate {
    fn new(issuer: Option<&Self>, changes: &[Change]) -> Self {
        let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        params.distinguished_name.push(
            DnType::CommonName,
            if issuer.is_some() { "leaf" } else { "root" },
        );
        for change in changes {
            change(&mut params);
        }
        let key = KeyPair::generate().unwrap();
        let signed = match issuer {
            Some(issuer) => {
                params.signed_by(&key, &Issuer::from_params(&issuer.params, &issuer.key))
            }
            None => params.self_signed(&key),
        };
        Self {
            pem: signed.unwrap().pem(),
            params,
            key,
        }
    }

    /// A server that shows this certificate, and a kubeconfig that trusts `trusted`.
    fn serve(&self, ns: &Namespace, trusted: &Self) -> (Files, Server) {
        let identity = Identity {
            ca_pem: String::new(),
            certificate_pem: self.pem.clone(),
            key_pem: self.key.serialize_pem(),
        };
        let routes = Router::new().fallback(|| async { Json(json!({"kind": "Namespace"})) });
        let server = Server::start(routes, Some(identity.acceptor()));
        let cluster = json!({"server": server.url(), "certificate-authority-data": BASE64_STANDARD.encode(&trusted.pem)});
        (Files::new(&[&kubeconfig(ns, &cluster, &json!({}))]), server)
    }
}

#[tokio::test]
async fn a_servers_own_certificate_may_be_the_authority() {
    let ns = Namespace::new("pinned");
    let root = Certificate::new(None, &[AUTHORITY]);
    for (issuer, kind) in [(None, AUTHORITY), (None, PLAIN), (Some(&root), PLAIN)] {
        let pinned = Certificate::new(issuer, &[kind]);
        pinned
            .serve(&ns, &pinned)
            .0
            .assert_both_accept("a pinned certificate")
            .await;
        let twin = Certificate::new(issuer, &[kind]);
        twin.serve(&ns, &pinned)
            .0
            .assert_both_refuse("cannot set up TLS")
            .await;
        for (fault, reason) in [
            (EXPIRED, "expired"),
            (EARLY, "not valid yet"),
            (NAMELESS, "not valid for"),
            (FOR_CLIENTS, "InvalidPurpose"),
        ] {
            let faulty = Certificate::new(issuer, &[kind, fault]);
            faulty
                .serve(&ns, &faulty)
                .0
                .assert_both_refuse(reason)
                .await;
        }
    }
}

#[tokio::test]
async fn only_a_valid_authority_may_sign() {
    let ns = Namespace::new("signers");
    let root = Certificate::new(None, &[AUTHORITY]);
    Certificate::new(Some(&root), &[])
        .serve(&ns, &root)
        .0
        .assert_both_accept("an authority")
        .await;
    for changes in [
        [PLAIN, PLAIN],
        [AUTHORITY, EXPIRED],
        [AUTHORITY, FOR_CLIENTS],
        [AUTHORITY, NOT_FOR_SIGNING],
    ] {
        let signer = Certificate::new(None, &changes);
        let (files, _server) = Certificate::new(Some(&signer), &[]).serve(&ns, &signer);
        files.assert_both_refuse("UnknownIssuer").await;
    }
}

/// A self-signed X.509 version 1 certificate: one of version 3 without its version field and its extensions.
fn version_1_certificate(key: &KeyPair) -> String {
    #[expect(
        clippy::redundant_closure_for_method_calls,
        reason = "the method's lifetimes are too narrow"
    )]
    let parts = |der: &[u8]| {
        yasna::parse_der(der, |reader| {
            reader.collect_sequence_of(|part| part.read_der())
        })
        .unwrap()
    };
    let join = |parts: &[Vec<u8>]| {
        yasna::construct_der(|writer| {
            writer.write_sequence(|sequence| {
                for part in parts {
                    sequence.next().write_der(part);
                }
            });
        })
    };
    let mut certificate = parts(CertificateParams::default().self_signed(key).unwrap().der());
    certificate[0] = join(&parts(&certificate[0])[1..7]);
    let signature = key.sign(&certificate[0]).unwrap();
    certificate[2] =
        yasna::construct_der(|writer| writer.write_bitvec_bytes(&signature, 8 * signature.len()));
    let encoded = BASE64_STANDARD.encode(join(&certificate));
    format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n")
}

/// etcd stands in for the API server here, because it is a Go server that is quick to start and can demand a certificate.
#[tokio::test]
async fn a_version_1_client_certificate_logs_in() {
    let ns = Namespace::new("version-1");
    let (key, server, port) = (
        KeyPair::generate().unwrap(),
        Identity::new(&["127.0.0.1"]),
        free_port(),
    );
    let (certificate, url) = (
        version_1_certificate(&key),
        format!("https://127.0.0.1:{port}"),
    );
    let user = |key: &KeyPair| json!({"client-certificate-data": BASE64_STANDARD.encode(&certificate), "client-key-data": BASE64_STANDARD.encode(key.serialize_pem())});
    let cluster = json!({"server": url, "certificate-authority-data": BASE64_STANDARD.encode(&server.ca_pem)});
    let files = Files::new(&[&kubeconfig(&ns, &cluster, &user(&key))]);
    let mut etcd = Program::Etcd.command();
    for (name, pem) in [
        ("cert-file", &server.certificate_pem),
        ("key-file", &server.key_pem),
        ("trusted-ca-file", &certificate),
    ] {
        fs::write(files.folder.path().join(name), pem).unwrap();
        etcd.arg(format!("--{name}={name}"));
    }
    etcd.current_dir(files.folder.path())
        .args([
            "--client-cert-auth",
            "--listen-client-urls",
            &url,
            "--advertise-client-urls",
            &url,
        ])
        .arg(format!(
            "--listen-peer-urls=http://127.0.0.1:{}",
            free_port()
        ));
    let _etcd = Process::spawn(etcd);
    wait_until("kubectl logs in", || {
        files.kubectl_get("/version").success()
    });
    connect(files.settings())
        .discovery()
        .version(Freshness::Cached)
        .await
        .unwrap();

    let status =
        json!({"clientCertificateData": certificate, "clientKeyData": key.serialize_pem()});
    let version = "client.authentication.k8s.io/v1beta1";
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": status});
    let exec =
        json!({"apiVersion": version, "command": "printf", "args": ["%s", credential.to_string()]});
    let from_plugin = Files::new(&[&kubeconfig(
        &ns,
        &cluster,
        &json!({"token": null, "exec": exec}),
    )]);
    from_plugin.kubectl_get("/version").assert_success();
    connect(from_plugin.settings())
        .discovery()
        .version(Freshness::Cached)
        .await
        .unwrap();

    let without = Files::new(&[&kubeconfig(&ns, &cluster, &json!({}))]);
    assert!(!without.kubectl_get("/version").success());
    let mismatched = with_user(&ns, &user(&KeyPair::generate().unwrap()));
    Files::new(&[&mismatched])
        .assert_both_refuse("must be the key of the client certificate")
        .await;
}
