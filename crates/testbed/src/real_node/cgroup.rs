//! The node's one cgroup, below the caller's. With cgroup v1 it is a folder for each controller.

use std::fs;
use std::io;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};

use super::confinement::FIRST_UID;

pub(super) const ROOT: &str = "/sys/fs/cgroup";
/// Without `name=systemd`, containerd reports a container that ran out of memory as a plain `Error`.
pub(super) const CONTROLLERS: [&str; 9] = [
    "blkio",
    "cpu",
    "cpuacct",
    "cpuset",
    "devices",
    "freezer",
    "memory",
    "pids",
    "name=systemd",
];

/// Waits until its input closes, which `kill -9` of this process also brings about. A cgroup can be removed only once its
/// last process has ended.
const REMOVE: &str = r#"
trap '' HUP INT TERM
read -r _
for folder; do
    for _ in $(seq 300); do
        [ -d "$folder" ] || continue 2
        find "$folder" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.1
    done
    echo "The cgroup $folder could not be removed." >&2
done
"#;

/// A cgroup that the node's root user may subdivide. It is removed however this process ends.
pub(super) struct Cgroup {
    remover: Child,
}

impl Cgroup {
    pub(super) fn create() -> Result<Self, String> {
        let folders = folders(process::id())?;
        let remover = Command::new("sh")
            .args(["-c", REMOVE, "sh"])
            .args(&folders)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .process_group(0)
            .spawn();
        let cgroup = Self {
            remover: remover.expect("sh starts"),
        };
        for folder in folders {
            delegate(&folder).map_err(|error| {
                format!(
                    "the cgroup {} cannot be created ({error})",
                    folder.display()
                )
            })?;
        }
        Ok(cgroup)
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.remover.wait();
    }
}

/// Moves this process into the cgroup that the process `creator` made.
pub(super) fn join(creator: u32) -> Result<(), String> {
    for folder in folders(creator)? {
        fs::write(folder.join("cgroup.procs"), process::id().to_string())
            .map_err(|error| format!("joining {}: {error}", folder.display()))?;
    }
    Ok(())
}

pub(super) fn mount_point(controller: &str) -> PathBuf {
    Path::new(ROOT).join(controller.trim_start_matches("name="))
}

fn folders(creator: u32) -> Result<Vec<PathBuf>, String> {
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let folder = |controller: &&str| {
        let current = memberships
            .lines()
            .find_map(|line| line.split_once(&format!(":{controller}:/")));
        let (_, current) = current.ok_or_else(|| {
            format!("it needs cgroup v1, with the controller {controller} mounted by itself")
        })?;
        Ok(mount_point(controller)
            .join(current)
            .join(format!("real-node-{creator}")))
    };
    CONTROLLERS.iter().map(folder).collect()
}

fn delegate(folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    // A new cpuset has no processors and no memory, and so takes no process.
    for setting in ["cpuset.cpus", "cpuset.mems"] {
        if folder.join(setting).exists() {
            fs::write(
                folder.join(setting),
                fs::read(folder.with_file_name(setting))?,
            )?;
        }
    }
    // By default the whole cluster would get as much of the processor as one process outside it.
    if folder.join("cpu.shares").exists() {
        fs::write(folder.join("cpu.shares"), "4096")?;
    }
    [folder, &folder.join("cgroup.procs"), &folder.join("tasks")]
        .into_iter()
        .try_for_each(|path| chown(path, Some(FIRST_UID), Some(FIRST_UID)))
}
