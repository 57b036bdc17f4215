//! A one-node cluster with a real kubelet, containerd, kube-proxy and CoreDNS, behind the program `real-node`.
//!
//! Root starts it, but the cluster and the command run as a range of unprivileged users, in namespaces of their own and
//! with no route out. The program runs three times: to supervise, to drop its privileges, and to serve the cluster.

mod cgroup;
mod confinement;
mod daemons;
mod host;
mod images;
mod registry;
mod requirements;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};

pub use registry::{RATE_LIMITED, add_tag};

use crate::control_plane::{ControlPlane, Network};
use crate::system::tools;

const USAGE: &str = "Usage: real-node COMMAND [ARGUMENT...]   runs the command beside a cluster with real containers
       real-node --check                 says why this machine cannot, if so";

/// The variable that names a registry which has every image of the tests.
pub const REGISTRY_VARIABLE: &str = "WINDLASS_TEST_REGISTRY";

const NAME: &str = "real";
const ADDRESS: &str = "10.244.0.1";
const POD_RANGE: &str = "10.244.0.0/24";
const SERVICE_RANGE: &str = "10.96.0.0/16";
const BRIDGE: &str = "cni0";

/// The whole of the program `real-node`. Its exit status is the command's.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let first = arguments.first().map(|first| first.to_string_lossy());
    let outcome = match (first.as_deref(), arguments.as_slice()) {
        (Some("--check"), [_]) => requirements::check().map(|()| ExitStatus::default()),
        (Some(confinement::ENTER), [_, command @ ..]) => Err(confinement::enter(command)),
        (Some(confinement::SERVE), [_, program, arguments @ ..]) => Ok(serve(program, arguments)),
        (Some(program), command) if !program.starts_with('-') => {
            requirements::check().and_then(|()| confinement::supervise(command))
        }
        _ => Err(USAGE.to_owned()),
    };
    match outcome {
        Ok(status) => status
            .code()
            .and_then(|code| u8::try_from(code).ok())
            .map_or(ExitCode::FAILURE, ExitCode::from),
        Err(reason) => {
            eprintln!("{reason}");
            ExitCode::FAILURE
        }
    }
}

fn serve(program: &OsStr, arguments: &[OsString]) -> ExitStatus {
    confinement::assert_confined();
    host::set_up();
    let _registry = registry::serve(images::build());
    let (_control_plane, cluster) = ControlPlane::start(Network::Bridge {
        address: ADDRESS,
        services: SERVICE_RANGE,
    });
    let _daemons = daemons::start(&cluster);
    Command::new(program)
        .args(arguments)
        .env("KUBECONFIG", cluster.kubeconfig())
        .env("WINDLASS_TEST_KUBECONFIG", cluster.kubeconfig())
        .env(REGISTRY_VARIABLE, registry::ADDRESS)
        .status()
        .unwrap_or_else(|error| panic!("starting {}: {error}", program.display()))
}

/// Where `make test-node` unpacks Debian's packages.
fn unpacked() -> PathBuf {
    tools().join("containerd")
}

/// Runs a short command that must succeed, and returns what it printed.
#[track_caller]
fn system(program: &str, arguments: &[&dyn AsRef<OsStr>]) -> String {
    let mut command = Command::new(program);
    let output = command
        .args(arguments)
        .output()
        .unwrap_or_else(|error| panic!("starting {program}: {error}"));
    assert!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}
