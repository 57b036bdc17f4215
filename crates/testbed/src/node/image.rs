//! Image names that tell the simulated node what a container does. Any other image just works.

use std::time::Duration;

/// Becomes ready, or succeeds in a pod that is not meant to restart. A full cluster can run it too.
pub const READY: &str = "registry.k8s.io/pause:3.10";
/// `ErrImagePull`, then `ImagePullBackOff`, with a second pull after 12 s.
pub const UNPULLABLE: &str = "testbed/unpullable";
/// Runs, exits and waits in `CrashLoopBackOff`, again and again. Under `restartPolicy: Never` its pod fails.
pub const CRASHING: &str = "testbed/crashing";
/// Runs and never finishes. It is never ready either, except in a Job that has no probe.
pub const NEVER_READY: &str = "testbed/never-ready";
/// Fits on no node.
pub const UNSCHEDULABLE: &str = "testbed/unschedulable";

/// The last line of a crashing container's log.
pub const CRASH_LOG: &str = "fatal: cannot reach the database";

/// Like [`CRASHING`], but a restart after this time works.
pub fn crashing_for(seconds: u64) -> String {
    format!("{CRASHING}:{seconds}s")
}

/// Like [`UNSCHEDULABLE`], until a node has room.
pub fn unschedulable_for(seconds: u64) -> String {
    format!("{UNSCHEDULABLE}:{seconds}s")
}

/// Takes this long to become ready or to finish.
pub fn slow(seconds: u64) -> String {
    format!("testbed/slow:{seconds}s")
}

/// Works, but once its pod is deleted runs on for this long, or until the grace period ends.
pub fn stubborn(seconds: u64) -> String {
    format!("testbed/stubborn:{seconds}s")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trouble {
    Unschedulable,
    Unpullable,
    Crashing,
    Unready,
    Stubborn,
}

/// What goes wrong with this image, and for how long.
pub(super) fn trouble(image: &str) -> Option<(Trouble, Duration)> {
    let (_, script) = image.split_once("testbed/")?;
    let (name, tag) = script.split_once(':').unwrap_or((script, ""));
    // The name may also be a registry prefix, with an image's own name after it.
    let trouble = match name.split('/').next()? {
        "unschedulable" => Trouble::Unschedulable,
        "unpullable" => Trouble::Unpullable,
        "crashing" => Trouble::Crashing,
        "never-ready" | "slow" => Trouble::Unready,
        "stubborn" => Trouble::Stubborn,
        _ => return None,
    };
    let seconds = tag
        .strip_suffix('s')
        .and_then(|seconds| seconds.parse().ok());
    Some((trouble, seconds.map_or(Duration::MAX, Duration::from_secs)))
}
