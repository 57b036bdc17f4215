//! A real etcd, API server and controller manager.

use std::path::Path;

use rcgen::KeyPair;
use serde_json::json;
use tempfile::TempDir;

use crate::network::Authority;
use crate::node::Node;
use crate::system::write_file;
use crate::waiting::poll;
use crate::{Access, Identity, Process, Program, free_port, scratch};

const EGRESS_SOCKET: &str = "egress.sock";

/// How the API server reaches nodes and Services.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Network {
    /// Through the simulated node, which starts with the control plane and keeps everything on loopback.
    Loopback,
    /// Directly, from this address on the real node's bridge.
    Bridge {
        address: &'static str,
        services: &'static str,
    },
}

impl Network {
    fn address(self) -> &'static str {
        match self {
            Self::Loopback => "127.0.0.1",
            Self::Bridge { address, .. } => address,
        }
    }
}

/// Fields drop in this order, so that each part stops before the one it needs.
pub(crate) struct ControlPlane {
    _node: Option<Node>,
    _controllers: Process,
    _api_server: Process,
    _etcd: Process,
    _folder: TempDir,
}

impl ControlPlane {
    /// Something else may take a port between its choice and its use, so a part that ends gets one more chance.
    pub(crate) fn start(network: Network) -> (Self, Access) {
        let second = |log| {
            eprintln!("starting the control plane again, after:\n{log}");
            Self::try_start(network)
        };
        let started = Self::try_start(network).or_else(second);
        started.unwrap_or_else(|log| panic!("the control plane did not start:\n{log}"))
    }

    /// The error is the log of the part that did not start.
    fn try_start(network: Network) -> Result<(Self, Access), String> {
        let scratch = scratch();
        let folder = scratch.path();
        let authority = Authority::new();
        let identity = authority.issue(&[network.address(), "localhost"]);
        let token = hex::encode(rand::random::<[u8; 16]>());
        write_settings(folder, &identity, &token);

        let (etcd_port, api_port) = (free_port(), free_port());
        let access = Access::new(
            &format!("https://{}:{api_port}", network.address()),
            &identity.ca_pem,
            &token,
        );
        let mut etcd = etcd(folder, etcd_port);
        await_start(&mut etcd, || {
            std::net::TcpStream::connect(("127.0.0.1", etcd_port)).is_ok()
        })?;
        let answers = |path| access.request("GET", path, None).0 == 200;
        let mut api_server = api_server(folder, network, api_port, etcd_port);
        await_start(&mut api_server, || answers("/readyz"))?;
        let mut controllers = controller_manager(folder, network, &access);
        let node = (network == Network::Loopback)
            .then(|| Node::start(&access, authority, &folder.join(EGRESS_SOCKET)));
        await_start(&mut controllers, || {
            answers("/api/v1/namespaces/default/serviceaccounts/default")
        })?;

        let control_plane = Self {
            _node: node,
            _controllers: controllers,
            _api_server: api_server,
            _etcd: etcd,
            _folder: scratch,
        };
        Ok((control_plane, access))
    }
}

fn await_start(process: &mut Process, is_up: impl Fn() -> bool) -> Result<(), String> {
    let started = poll(|| {
        if process.is_running() {
            is_up().then_some(true)
        } else {
            Some(false)
        }
    });
    match started {
        Some(true) => Ok(()),
        _ => Err(process.log()),
    }
}

fn write_settings(folder: &Path, identity: &Identity, token: &str) {
    let write = |name, contents: &str| write_file(&folder.join(name), contents);
    write("ca.crt", &identity.ca_pem);
    write("server.crt", &identity.certificate_pem);
    write("server.key", &identity.key_pem);
    write(
        "tokens.csv",
        &format!("{token},admin,admin,system:masters\n"),
    );

    let accounts = KeyPair::generate().expect("a new key");
    write("accounts.key", &accounts.serialize_pem());
    write("accounts.pub", &accounts.public_key_pem());

    // Whatever a chart has the API server dial goes to the node, which keeps it on loopback.
    let connection = json!({
        "proxyProtocol": "HTTPConnect",
        "transport": {"uds": {"udsName": folder.join(EGRESS_SOCKET)}},
    });
    let egress = json!({
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [
            {"name": "cluster", "connection": connection},
            {"name": "controlplane", "connection": connection},
        ],
    });
    write("egress.json", &egress.to_string());
}

fn etcd(folder: &Path, port: u16) -> Process {
    let peer = format!("http://127.0.0.1:{}", free_port());
    let mut command = Program::Etcd.command();
    command
        .current_dir(folder)
        .args([
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            "--quota-backend-bytes=8000000000",
        ])
        .arg(format!("--listen-client-urls=http://127.0.0.1:{port}"))
        .arg(format!("--advertise-client-urls=http://127.0.0.1:{port}"))
        .arg(format!("--listen-peer-urls={peer}"))
        .arg(format!("--initial-advertise-peer-urls={peer}"))
        .arg(format!("--initial-cluster=default={peer}"));
    Process::spawn(command)
}

fn api_server(folder: &Path, network: Network, port: u16, etcd_port: u16) -> Process {
    let mut command = Program::ApiServer.command();
    command
        .current_dir(folder)
        // A webhook with no `caBundle` is checked against the system's roots: these.
        .env("SSL_CERT_FILE", folder.join("ca.crt"))
        .arg(format!("--secure-port={port}"))
        .arg(format!("--etcd-servers=http://127.0.0.1:{etcd_port}"))
        .args([
            "--bind-address",
            network.address(),
            "--advertise-address",
            network.address(),
        ])
        .args([
            "--kubelet-preferred-address-types=InternalIP",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            "--token-auth-file=tokens.csv",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=accounts.pub",
            "--service-account-signing-key-file=accounts.key",
        ]);
    match network {
        Network::Loopback => command.args([
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=127.96.0.0/16",
            "--egress-selector-config-file=egress.json",
        ]),
        Network::Bridge { services, .. } => command.args(["--service-cluster-ip-range", services]),
    };
    Process::spawn(command)
}

fn controller_manager(folder: &Path, network: Network, access: &Access) -> Process {
    let mut command = Program::ControllerManager.command();
    command
        .current_dir(folder)
        .arg("--kubeconfig")
        .arg(access.kubeconfig())
        .args([
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
            "--service-account-private-key-file=accounts.key",
            "--root-ca-file=ca.crt",
            "--flex-volume-plugin-dir=volume-plugins",
            "--pvclaimbinder-sync-period=3s",
        ]);
    if network == Network::Loopback {
        // The simulated node sends no heartbeats and attaches nothing.
        command.arg(
            "--controllers=*,-node-lifecycle-controller,-persistentvolume-attach-detach-controller",
        );
    }
    Process::spawn(command)
}
