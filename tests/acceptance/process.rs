//! The provider as a process: whom it serves, and when it ends. The test plays Terraform's part.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use testbed::{Identity, eventually, scratch};

fn provider(temporary: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_terraform-provider-windlass"));
    command
        .env_clear()
        .env("TMPDIR", temporary)
        .env(
            "TF_PLUGIN_MAGIC_COOKIE",
            "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
        )
        .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
        .env(
            "PLUGIN_CLIENT_CERT",
            Identity::new(&["localhost"]).certificate_pem,
        );
    command
}

/// The running provider, and the fields of its handshake.
fn start(temporary: &Path) -> (Child, Vec<String>) {
    let mut child = provider(temporary).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    (child, line.trim().split('|').map(String::from).collect())
}

/// Stops reading the provider's output, as a killed Terraform does, and waits for it to end.
fn abandon(mut child: Child) {
    drop(child.stdout.take());
    assert!(eventually("the provider ends", || child.try_wait().unwrap()).success());
}

/// What the provider answers to a client that has no certificate.
fn refusal(stream: impl Read + std::io::Write, certificate: &str) -> String {
    let mut roots = RootCertStore::empty();
    roots
        .add(STANDARD_NO_PAD.decode(certificate).unwrap().into())
        .unwrap();
    let config =
        ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
    let connection =
        ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    StreamOwned::new(connection, stream)
        .read(&mut [0])
        .unwrap_err()
        .to_string()
}

#[test]
fn a_client_without_the_certificate_is_refused_and_nothing_is_left_behind() {
    let temporary = scratch();
    let (child, handshake) = start(temporary.path());
    assert_eq!(handshake[..3], ["1", "6", "unix"]);
    let answer = refusal(UnixStream::connect(&handshake[3]).unwrap(), &handshake[5]);
    assert!(answer.contains("CertificateRequired"), "{answer}");
    abandon(child);
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_folder_too_deep_for_a_socket_gives_a_loopback_port_just_as_guarded() {
    let temporary = scratch();
    let deep = temporary.path().join("deep".repeat(30));
    std::fs::create_dir(&deep).unwrap();
    let (child, handshake) = start(&deep);
    assert!(
        handshake[2] == "tcp" && handshake[3].starts_with("127.0.0.1:"),
        "{handshake:?}"
    );
    let answer = refusal(TcpStream::connect(&handshake[3]).unwrap(), &handshake[5]);
    assert!(answer.contains("CertificateRequired"), "{answer}");
    abandon(child);
}

#[test]
fn it_says_why_it_will_not_start() {
    let temporary = scratch();
    for (missing, message) in [
        ("TF_PLUGIN_MAGIC_COOKIE", "This program is a provider"),
        ("PLUGIN_PROTOCOL_VERSIONS", "protocol 6"),
        ("PLUGIN_CLIENT_CERT", "TF_DISABLE_PLUGIN_TLS"),
    ] {
        let mut command = provider(temporary.path());
        command.env_remove(missing);
        testbed::run(command)
            .assert_failure()
            .assert_contains(message);
    }
}
