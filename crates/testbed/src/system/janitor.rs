//! Cleans up after this process however it ends, `kill -9` included.
//!
//! A shell waits on a pipe that only this process holds. When the pipe closes, it kills the process
//! groups listed in `groups/` and removes the folder that holds every scratch folder.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use tempfile::{NamedTempFile, TempDir};

use super::write_file;

const SCRIPT: &str = r#"
trap '' HUP INT TERM
read -r _
for group in "$1"/groups/*; do kill -s KILL -- "-${group##*/}"; done
for _ in 1 2 3; do rm -rf "$1"; sleep 0.2; done
"#;

struct Janitor {
    root: PathBuf,
    _shell: Child,
}

static JANITOR: LazyLock<Janitor> = LazyLock::new(|| {
    let root = TempDir::with_prefix("testbed-").expect("a temporary folder");
    let root = root.keep();
    let shell = Command::new("sh")
        .args(["-c", SCRIPT, "janitor"])
        .arg(&root)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .expect("sh starts");
    Janitor {
        root,
        _shell: shell,
    }
});

/// An empty folder that goes when it is dropped or this process ends.
pub fn scratch() -> TempDir {
    TempDir::new_in(&JANITOR.root).expect("a temporary folder")
}

/// A file that stays until this process ends.
pub(crate) fn lasting_file(contents: &str) -> PathBuf {
    let file = NamedTempFile::new_in(&JANITOR.root).expect("a temporary file");
    let (_, path) = file.keep().expect("a temporary file can be kept");
    write_file(&path, contents);
    path
}

pub(super) fn home() -> PathBuf {
    JANITOR.root.join("home")
}

/// Has the janitor kill a process group, for as long as this value lives.
pub(super) struct Listing(PathBuf);

impl Listing {
    pub(super) fn of(group: u32) -> Self {
        let path = JANITOR.root.join("groups").join(group.to_string());
        write_file(&path, "");
        Self(path)
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
