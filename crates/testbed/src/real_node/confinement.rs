//! Takes a command from root to an unprivileged range of users, in namespaces of its own.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::cgroup::{self, Cgroup};
use super::{system, unpacked};
use crate::system::tools;
use crate::{scratch, wait_until};

pub(super) const ENTER: &str = "--enter";
pub(super) const SERVE: &str = "--serve";

/// The machine's user that is root on the node. It must never be 0: the real root may set the machine's sysctls from any
/// namespace, and the kubelet would.
pub(super) const FIRST_UID: u32 = 2_000_000;
const USERS: u32 = 65_536;
/// The options of `unshare` for every namespace but the user namespace, which comes first and owns them.
pub(super) const NAMESPACES: [&str; 7] = [
    "--mount",
    "--cgroup",
    "--uts",
    "--ipc",
    "--net",
    "--pid",
    "--kill-child",
];
/// Where the node sees its scratch folder, which is the only place where it can store anything.
pub(super) const STATE: &str = "/var/lib";

/// Only a program that starts after the users are mapped is root in the namespace.
const AWAIT_USERS: &str = r#"until grep -q . /proc/self/gid_map; do sleep 0.02; done; exec "$@""#;

/// Runs as root, and stays outside. When it ends, so does everything on the node.
pub(super) fn supervise(command: &[OsString]) -> Result<ExitStatus, String> {
    if !unpacked().join("installed").exists() {
        return Err("The real node's programs are missing: run `make node-tools`.".to_owned());
    }
    let state = scratch();
    let _cgroup = Cgroup::create()?;
    let mut child = Command::new("unshare")
        .args(["--mount", "--propagation=private"])
        .arg(this_program())
        .arg(ENTER)
        .args(command.iter().take(1).map(absolute_if_path))
        .args(command.iter().skip(1))
        .current_dir(&state)
        .spawn()
        .expect("unshare starts");

    let id = child.id();
    wait_until("the node's user namespace", || {
        !shares_namespace("user", id) || !matches!(child.try_wait(), Ok(None))
    });
    if matches!(child.try_wait(), Ok(None)) {
        for map in ["uid_map", "gid_map"] {
            fs::write(format!("/proc/{id}/{map}"), user_map()).expect("root can map users");
        }
    }
    Ok(child.wait().expect("a child can be waited for"))
}

/// Runs as root in the scratch folder, with a private copy of the mounts. It returns only the reason for a failure.
pub(super) fn enter(command: &[OsString]) -> String {
    if let Err(reason) = cgroup::join(parent_id()) {
        return reason;
    }
    assert!(
        !shares_namespace("mnt", parent_id()),
        "{ENTER} would change the machine's own mounts"
    );
    let program = this_program();
    // The machine's cgroups would confuse runc and the kubelet.
    system("umount", &[&"--recursive", &cgroup::ROOT]);
    let build_folder = program.parent().expect("a program is in a folder");
    mount_state_and(&[
        tools(),
        tools().canonicalize().expect("the tools exist"),
        build_folder.to_owned(),
    ]);

    let (tools, debian) = (tools(), unpacked());
    let search_path = |folders: &[PathBuf]| env::join_paths(folders).expect("a usable search path");
    let mut programs = vec![tools.join("env/bin"), tools.join("runc/bin")];
    for root in [&debian, Path::new("/")] {
        programs.extend(["usr/sbin", "usr/bin", "sbin", "bin"].map(|folder| root.join(folder)));
    }
    let libraries = ["usr/lib", "lib"].map(|folder| debian.join(folder).join("x86_64-linux-gnu"));
    let error = drop_privileges()
        .args(["unshare", "--user", "sh", "-c", AWAIT_USERS, "sh"])
        // Gaining the namespace's privileges has cleared this setting.
        .args(["setpriv", "--pdeathsig=KILL", "unshare"])
        .args(NAMESPACES)
        // The first process of a PID namespace has to reap orphans, and takes all others along when it ends.
        .args(["catatonit", "--"])
        .arg(program)
        .arg(SERVE)
        .args(command)
        .current_dir(STATE)
        .env_clear()
        .env("PATH", search_path(&programs))
        .env("LD_LIBRARY_PATH", search_path(&libraries))
        .env("HOME", STATE)
        .env("TMPDIR", STATE)
        .exec();
    format!("setpriv did not start: {error}")
}

/// Starts what follows as the node's first user, and kills it when its parent ends.
pub(super) fn drop_privileges() -> Command {
    let mut command = Command::new("setpriv");
    command
        .args([
            format!("--reuid={FIRST_UID}"),
            format!("--regid={FIRST_UID}"),
        ])
        .args(["--clear-groups", "--pdeathsig=KILL"]);
    command
}

pub(super) fn assert_confined() {
    let map = fs::read_to_string("/proc/self/uid_map").unwrap_or_default();
    assert!(
        map.split_whitespace().eq(user_map().split_whitespace()),
        "{SERVE} runs only inside the node's namespaces"
    );
}

fn user_map() -> String {
    format!("0 {FIRST_UID} {USERS}")
}

/// Mounts the current folder at [`STATE`], and `folders` read-only where they are. An ancestor that the node's users may not
/// enter, such as root's home, is replaced by an empty folder.
fn mount_state_and(folders: &[PathBuf]) {
    let staged = |index: usize| format!("mounts/{index}");
    for (index, folder) in folders.iter().enumerate() {
        fs::create_dir_all(staged(index)).expect("a mount point");
        system(
            "mount",
            &[&"--bind", &"--options=ro", folder, &staged(index)],
        );
    }
    fs::set_permissions(".", fs::Permissions::from_mode(0o755))
        .and_then(|()| chown(".", Some(FIRST_UID), Some(FIRST_UID)))
        .expect("root can give a folder away");
    system("mount", &[&"--rbind", &".", &STATE]);

    let is_closed = |folder: &&Path| {
        folder
            .metadata()
            .is_ok_and(|metadata| metadata.permissions().mode() & 0o001 == 0)
    };
    for (index, folder) in folders.iter().enumerate() {
        if let Some(closed) = folder.ancestors().skip(1).filter(is_closed).last() {
            system(
                "mount",
                &[&"--types=tmpfs", &"--options=mode=755", &"tmpfs", &closed],
            );
        }
        fs::create_dir_all(folder).expect("a mount point");
        system(
            "mount",
            &[
                &"--bind",
                &"--options=ro",
                &Path::new(STATE).join(staged(index)),
                folder,
            ],
        );
    }
}

fn shares_namespace(kind: &str, process: u32) -> bool {
    fs::read_link(format!("/proc/self/ns/{kind}")).ok()
        == fs::read_link(format!("/proc/{process}/ns/{kind}")).ok()
}

fn this_program() -> PathBuf {
    env::current_exe().expect("this program has a path")
}

/// The command starts in another folder than ours.
fn absolute_if_path(program: &OsString) -> PathBuf {
    let path = PathBuf::from(program);
    if path.components().count() > 1 {
        path.canonicalize().unwrap_or(path)
    } else {
        path
    }
}
