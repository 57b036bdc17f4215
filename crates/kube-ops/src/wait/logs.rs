//! Reads the ends of containers' logs, short enough for a message.

use std::time::Duration;

use kube_client::{
    LiveObject, ObjectRef, Session,
    json::{items, text},
};
use tokio::time::timeout;

use super::{faults::Run, pods};
use crate::error::Result;

const LINES_IN_ERROR: u32 = 10;
const LONGEST_LINE: usize = 500;
/// A pod's node may be down.
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// The kubelet sends this in place of the log of a container that it has removed.
const REMOVED: &str = "unable to retrieve container logs for ";

pub struct ContainerLog {
    pub pod: String,
    pub container: String,
    pub text: String,
}

/// The last `lines` of each container in the pods of a workload, the oldest pod first.
pub async fn logs(
    session: &Session,
    workload: &ObjectRef,
    lines: u32,
) -> Result<Vec<ContainerLog>> {
    let Some(live) = session.get(workload).await? else {
        return Ok(Vec::new());
    };
    let mut logs = Vec::new();
    for pod in pods::list(session, &live).await?.iter().rev() {
        for container in items(&pod["spec"]["containers"])
            .iter()
            .map(|container| text(&container["name"]))
        {
            let log = session
                .pod_log(pod.reference(), container, false, lines)
                .await?;
            let text = log.lines().map(shorten).collect::<Vec<_>>().join("\n");
            logs.push(ContainerLog {
                pod: pod.reference().name.clone(),
                container: container.to_owned(),
                text,
            });
        }
    }
    Ok(logs)
}

/// The last lines of a run. If the container has meanwhile been restarted or removed, those of its other run are the best left.
pub(super) async fn tail(session: &Session, pod: &LiveObject, run: Run<'_>) -> Vec<String> {
    for is_previous in [run.is_previous, !run.is_previous] {
        let read = session.pod_log(pod.reference(), run.container, is_previous, LINES_IN_ERROR);
        match timeout(TIME_LIMIT, read).await {
            Ok(Ok(log)) if !log.is_empty() && !log.starts_with(REMOVED) => {
                return log.lines().map(shorten).collect();
            }
            Ok(_) => {}
            Err(_) => break,
        }
    }
    Vec::new()
}

/// Cuts a long line between words, since half of a secret would not be recognised and hidden.
pub(super) fn shorten(line: &str) -> String {
    if line.len() <= LONGEST_LINE {
        return line.to_owned();
    }
    let start = &line[..line.floor_char_boundary(LONGEST_LINE)];
    let words = &start[..start.rfind(char::is_whitespace).unwrap_or(0)];
    format!("{words} [{} more bytes]", line.len() - words.len())
}

#[cfg(test)]
mod tests {
    use super::shorten;

    #[test]
    fn a_long_line_is_cut_between_words() {
        assert_eq!(shorten("a short line"), "a short line");
        assert_eq!(
            shorten(&format!("token: {}", "é".repeat(400))),
            "token: [801 more bytes]"
        );
    }
}
