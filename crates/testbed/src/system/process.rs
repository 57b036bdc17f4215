//! Child processes that never outlive the test.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;

use super::Output;
use super::janitor::{Listing, scratch};

/// Runs a command to its end, whether or not it succeeds.
pub fn run(command: Command) -> Output {
    Process::spawn(command).wait()
}

/// A running program. It and its children are killed on drop, or when this process dies.
pub struct Process {
    child: Child,
    command: String,
    started: Instant,
    logs: TempDir,
    _listing: Listing,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        let line = words
            .map(|word| word.to_string_lossy())
            .collect::<Vec<_>>()
            .join(" ");
        let logs = scratch();
        let log = |name| File::create(logs.path().join(name)).expect("a log file");
        command
            .stdin(Stdio::null())
            .stdout(log("stdout"))
            .stderr(log("stderr"))
            .process_group(0);
        let started = Instant::now();
        let child = command
            .spawn()
            .unwrap_or_else(|error| panic!("starting {line}: {error}"));
        Self {
            _listing: Listing::of(child.id()),
            child,
            command: line,
            started,
            logs,
        }
    }

    /// Everything that it has printed so far.
    pub fn log(&self) -> String {
        self.read("stdout") + &self.read("stderr")
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn wait(mut self) -> Output {
        let status = self.child.wait().expect("a child can be waited for");
        Output {
            elapsed: self.started.elapsed(),
            code: status.code(),
            stdout: self.read("stdout"),
            stderr: self.read("stderr"),
            command: self.command.clone(),
        }
    }

    pub(crate) fn group(&self) -> Group {
        Group(Pid::from_child(&self.child))
    }

    fn read(&self, stream: &str) -> String {
        let bytes = fs::read(self.logs.path().join(stream)).expect("a log file");
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.group().signal(Signal::KILL);
        let _ = self.child.wait();
    }
}

/// A process of ours with its descendants. Signalling one that has ended does nothing.
#[derive(Clone, Copy)]
pub(crate) struct Group(Pid);

impl Group {
    pub(crate) fn signal(self, signal: Signal) {
        let _ = kill_process_group(self.0, signal);
    }

    pub(crate) fn kill_descendants(self) {
        for pid in self.descendants() {
            let _ = kill_process(pid, Signal::KILL);
        }
    }

    pub(crate) fn descendants(self) -> impl Iterator<Item = Pid> {
        fs::read_dir("/proc")
            .expect("/proc lists processes")
            .filter_map(|entry| Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?))
            .filter(move |&pid| pid != self.0 && group_of(pid) == Some(self.0))
    }
}

fn group_of(pid: Pid) -> Option<Pid> {
    // The fields after the parenthesised name are the state, the parent and the group.
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    let group = stat.rsplit_once(')')?.1.split_whitespace().nth(2)?;
    Pid::from_raw(group.parse().ok().filter(|&group| group > 0)?)
}
