//! What the real node needs of a machine.

use std::env::consts::ARCH;
use std::process::Command;

use rustix::process::geteuid;

use super::cgroup::Cgroup;
use super::confinement::{NAMESPACES, drop_privileges};

/// The error says why this machine cannot run the node.
pub(super) fn check() -> Result<(), String> {
    unmet().map_or(Ok(()), |reason| {
        Err(format!("This machine cannot run the real node: {reason}."))
    })
}

fn unmet() -> Option<String> {
    if ARCH != "x86_64" {
        return Some("its images are built for amd64 only".to_owned());
    }
    if !geteuid().is_root() {
        return Some("only root can give it a cgroup and a range of users".to_owned());
    }
    if Command::new("apt-get").arg("--version").output().is_err() {
        return Some("containerd comes from Debian's packages, and there is no apt-get".to_owned());
    }
    Cgroup::create().err().or_else(refused_namespaces)
}

fn refused_namespaces() -> Option<String> {
    let mut trial = drop_privileges();
    trial
        .args(["unshare", "--user"])
        .args(NAMESPACES)
        .arg("true");
    match trial.output() {
        Ok(output) if output.status.success() => None,
        Ok(output) => Some(format!(
            "an unprivileged user may not create namespaces ({})",
            String::from_utf8_lossy(&output.stderr).trim()
        )),
        Err(error) => Some(format!("setpriv, from util-linux, did not start ({error})")),
    }
}
