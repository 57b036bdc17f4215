//! Makes the node's new namespaces look like a machine: its mounts, its name and its network.

use std::fs;
use std::path::Path;

use super::cgroup::{self, CONTROLLERS};
use super::confinement::STATE;
use super::{ADDRESS, BRIDGE, NAME, SERVICE_RANGE, system};
use crate::system::write_file;

pub(super) fn set_up() {
    mount_files();
    mount_kernel_file_systems();
    // The kubelet's mounts have to reach the containers.
    system("mount", &[&"--make-rshared", &"/"]);
    connect_bridge();
}

fn mount_files() {
    let state = Path::new(STATE);
    // The only name server is the cluster's own, which forwards nothing.
    for (name, contents) in [
        ("hosts", format!("127.0.0.1 localhost\n{ADDRESS} {NAME}\n")),
        ("resolv.conf", format!("nameserver {ADDRESS}\n")),
    ] {
        write_file(&state.join(name), contents);
        system(
            "mount",
            &[&"--bind", &state.join(name), &Path::new("/etc").join(name)],
        );
    }
    fs::create_dir(state.join("log")).expect("a folder for logs");
    system("mount", &[&"--bind", &state.join("log"), &"/var/log"]);
}

fn mount_kernel_file_systems() {
    for (kind, place) in [
        ("proc", "/proc"),
        ("sysfs", "/sys"),
        ("tmpfs", "/run"),
        ("tmpfs", "/dev/shm"),
        ("tmpfs", cgroup::ROOT),
    ] {
        system("mount", &[&"--types", &kind, &kind, &place]);
    }
    for controller in CONTROLLERS {
        let place = cgroup::mount_point(controller);
        fs::create_dir(&place).expect("a mount point");
        system(
            "mount",
            &[
                &"--types=cgroup",
                &"--options",
                &controller,
                &"cgroup",
                &place,
            ],
        );
    }
}

/// There is no default route, and no device that leads out of the namespace.
fn connect_bridge() {
    let script = Path::new(STATE).join("network");
    // Without an address of its own, a bridge takes another whenever a pod comes or goes.
    let commands = format!(
        "link set lo up
link add {BRIDGE} address 02:00:00:00:00:01 type bridge
address add {ADDRESS}/24 dev {BRIDGE}
link set {BRIDGE} up
route add {SERVICE_RANGE} dev {BRIDGE}
"
    );
    write_file(&script, commands);
    system("ip", &[&"-batch", &script]);
    system("hostname", &[&NAME]);
    // Each network namespace has this setting for itself.
    fs::write("/proc/sys/net/ipv4/ip_forward", "1").expect("forwarding can be turned on");
}
