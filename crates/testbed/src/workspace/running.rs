//! A command in the background, and the ways to end it early.

use std::fs;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal};

use super::Workspace;
use super::providers::drop_override_warning;
use crate::background::lock;
use crate::system::Group;
use crate::waiting::poll;
use crate::{Output, Process};

/// Reaches whichever command a workspace is running, from any thread.
#[derive(Clone, Default)]
pub struct Handle(Arc<Mutex<Option<Group>>>);

impl Workspace {
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }
}

impl Handle {
    /// Ctrl-C, which a terminal sends to the CLI and its providers alike.
    pub fn interrupt(&self) {
        self.with_group(|group| group.signal(Signal::INT));
    }

    /// `kill -9` of the CLI and its providers.
    pub fn kill(&self) {
        self.with_group(|group| group.signal(Signal::KILL));
    }

    /// `kill -9` of the providers alone.
    pub fn kill_provider(&self) {
        self.with_group(Group::kill_descendants);
    }

    /// The most memory that any provider now running has had resident, in bytes.
    pub fn provider_peak_memory(&self) -> Option<u64> {
        self.with_group(|group| group.descendants().filter_map(peak_memory).max())?
    }

    fn with_group<T>(&self, act: impl FnOnce(Group) -> T) -> Option<T> {
        lock(&self.0).map(act)
    }
}

fn peak_memory(pid: Pid) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", pid.as_raw_nonzero())).ok()?;
    // Between fork and exec, a child still has the CLI's name and memory.
    let (_, rest) = status
        .strip_prefix("Name:\tterraform-prov")?
        .split_once("VmHWM:")?;
    let kibibytes: u64 = rest.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}

/// A running command, which also stands for its [`Handle`]. It is killed on drop.
pub struct Running {
    process: Process,
    lease: Lease,
}

/// Empties the handle when the command is over, since its process ID may be used again.
struct Lease(Handle);

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.0.0).take();
    }
}

impl Running {
    pub(super) fn new(process: Process, handle: Handle) -> Self {
        *lock(&handle.0) = Some(process.group());
        Self {
            process,
            lease: Lease(handle),
        }
    }

    pub fn is_running(&mut self) -> bool {
        self.process.is_running()
    }

    #[track_caller]
    pub fn wait_for_output(&self, text: &str) {
        let seen = poll(|| self.process.log().contains(text).then_some(()));
        assert!(
            seen.is_some(),
            "gave up waiting for {text:?} in:\n{}",
            self.process.log()
        );
    }

    pub fn wait(self) -> Output {
        let mut output = self.process.wait();
        drop_override_warning(&mut output.stdout);
        drop_override_warning(&mut output.stderr);
        output
    }
}

impl Deref for Running {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.lease.0
    }
}
