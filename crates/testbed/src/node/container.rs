//! The life of one container, as a list of the changes that a kubelet would report.

use std::iter::{once, successors};
use std::time::Duration;

use serde_json::Value;

use super::image::{self, Trouble};
use crate::api::text;

/// A real kubelet's back-off starts at 10 s, and it tries again at its next look at the pod.
const FIRST_PULL_BACK_OFF: Duration = Duration::from_secs(12);
/// A real kubelet's is ten times as long.
const FIRST_CRASH_BACK_OFF: Duration = Duration::from_secs(1);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(5);
/// How long a container shows each state that leads to a back-off.
const PASSING_STATE: Duration = Duration::from_millis(150);

#[derive(Clone)]
pub(super) enum State {
    Waiting {
        reason: &'static str,
        message: String,
    },
    Running {
        ready: bool,
    },
    Exited(i32),
}

pub(super) struct Change {
    /// The time since the container's turn came.
    pub(super) at: Duration,
    pub(super) state: State,
    pub(super) restarts: usize,
    /// The reason and the message of each event.
    pub(super) events: Vec<(&'static str, String)>,
}

impl Change {
    fn to(state: State, at: Duration) -> Self {
        Self {
            at,
            state,
            restarts: 0,
            events: Vec::new(),
        }
    }

    fn with_event(mut self, reason: &'static str, message: String) -> Self {
        self.events.push((reason, message));
        self
    }
}

pub(super) type Life = Box<dyn Iterator<Item = Change> + Send>;

pub(super) fn life(container: &Value, is_init: bool, pod: &Value) -> Life {
    let policy = &pod["spec"]["restartPolicy"];
    let finishes = if is_init {
        container["restartPolicy"] != "Always"
    } else {
        policy != "Always"
    };
    let healthy = if finishes {
        State::Exited(0)
    } else {
        State::Running { ready: true }
    };
    match image::trouble(text(&container["image"])) {
        Some((Trouble::Unpullable, time)) => pulls(container["image"].to_string(), time, healthy),
        Some((Trouble::Crashing, _)) if policy == "Never" => {
            Box::new(once(Change::to(State::Exited(1), Duration::ZERO)))
        }
        Some((Trouble::Crashing, time)) => crashes(
            format!(
                "container {} in pod {}",
                text(&container["name"]),
                text(&pod["metadata"]["name"])
            ),
            time,
            healthy,
        ),
        Some((Trouble::Unready, time)) => {
            // A Job's container is ready while it works, unless it has a probe.
            let ready = finishes && !is_init && container["readinessProbe"].is_null();
            let mut start = Change::to(State::Running { ready }, Duration::ZERO);
            if !ready && !is_init {
                start = start.with_event(
                    "Unhealthy",
                    "Readiness probe failed: connection refused".to_owned(),
                );
            }
            Box::new(once(start).chain((time < Duration::MAX).then(|| Change::to(healthy, time))))
        }
        Some((Trouble::Unschedulable | Trouble::Stubborn, _)) | None => {
            Box::new(once(Change::to(healthy, Duration::ZERO)))
        }
    }
}

/// When each attempt starts, and the time until the next, up to the first attempt that starts at `end` or later.
fn attempts(first_back_off: Duration, end: Duration) -> impl Iterator<Item = (Duration, Duration)> {
    successors(
        Some((Duration::ZERO, first_back_off)),
        move |&(at, back_off)| {
            (at < end).then(|| (at + back_off, (back_off * 2).min(LONGEST_BACK_OFF)))
        },
    )
}

fn pulls(image: String, end: Duration, healthy: State) -> Life {
    Box::new(attempts(FIRST_PULL_BACK_OFF, end).flat_map(move |(at, _)| {
        let pull =
            |state| Change::to(state, at).with_event("Pulling", format!("Pulling image {image}"));
        if at >= end {
            return vec![
                pull(healthy.clone())
                    .with_event("Pulled", format!("Successfully pulled image {image}")),
            ];
        }
        let cause = format!("failed to pull and unpack image {image}: not found");
        let back_off = format!("Back-off pulling image {image}: ErrImagePull: {cause}");
        vec![
            pull(State::Waiting {
                reason: "ErrImagePull",
                message: cause.clone(),
            })
            .with_event("Failed", format!("Failed to pull image {image}: {cause}")),
            Change::to(
                State::Waiting {
                    reason: "ImagePullBackOff",
                    message: back_off,
                },
                at + PASSING_STATE,
            ),
        ]
    }))
}

fn crashes(subject: String, end: Duration, healthy: State) -> Life {
    Box::new(attempts(FIRST_CRASH_BACK_OFF, end).enumerate().flat_map(
        move |(restarts, (at, back_off))| {
            let change = |state, at| Change {
                restarts,
                ..Change::to(state, at)
            };
            if at >= end {
                // Sitting out the last back-off would only make tests slower.
                return vec![change(healthy.clone(), end)];
            }
            let message = format!("back-off {back_off:?} restarting failed {subject}");
            vec![
                change(State::Running { ready: false }, at),
                change(State::Exited(1), at + PASSING_STATE),
                change(
                    State::Waiting {
                        reason: "CrashLoopBackOff",
                        message,
                    },
                    at + PASSING_STATE * 2,
                )
                .with_event("BackOff", format!("Back-off restarting failed {subject}")),
            ]
        },
    ))
}
