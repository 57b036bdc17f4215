//! Explains why an object is not ready. Whatever cannot be read is left out.

use std::{collections::BTreeMap, time::Duration};

use futures::future::{join, join_all};
use jiff::{SignedDuration, Timestamp};
use kube_client::{
    LiveObject, ObjectRef, Session,
    json::{items, text},
};

use super::{
    events::recent_warnings,
    faults::{Severity, faults},
    logs::{self, shorten},
    pods,
};

const PODS: usize = 3;
const CONTAINERS: usize = 3;
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// From this long before a Job's deadline, its logs are read at every turn.
const BEFORE_DEADLINE: SignedDuration = SignedDuration::from_secs(5);

pub(super) async fn report(
    session: &Session,
    object: &ObjectRef,
    live: Option<&LiveObject>,
    reason: &str,
    saved: SavedPods,
) -> String {
    let mut lines = vec![format!("{object}: {}.", reason.trim_end_matches('.'))];
    if let Some(live) = live {
        let hasty = session.with_timeout(Duration::ZERO);
        let details = join(
            recent_warnings(&hasty, live),
            faulty_pods(&hasty, live, saved),
        );
        let (events, pods) = tokio::time::timeout(TIME_LIMIT, details)
            .await
            .unwrap_or_default();
        lines.extend(indented(if object.kind == "Pod" {
            pods
        } else {
            [events, pods].concat()
        }));
    }
    lines.join("\n")
}

struct PodReport {
    severity: Severity,
    lines: Vec<String>,
    has_log: bool,
    /// The version of the pod that it describes.
    resource_version: String,
}

/// Reports on the pods of a Job that may delete them, and their logs with them, before it is seen to fail. A Job does that
/// when its deadline passes, and when its containers have been restarted too often.
#[derive(Default)]
pub(super) struct SavedPods(BTreeMap<String, PodReport>);

impl SavedPods {
    pub(super) async fn update(
        &mut self,
        session: &Session,
        job: &LiveObject,
        pods: &[LiveObject],
        now: Timestamp,
    ) {
        let allowed = job["spec"]["activeDeadlineSeconds"]
            .as_i64()
            .map(SignedDuration::from_secs);
        if !job.reference().is("batch", "Job")
            || allowed.is_none() && job["spec"]["template"]["spec"]["restartPolicy"] != "OnFailure"
        {
            return;
        }
        let started = text(&job["status"]["startTime"]).parse::<Timestamp>().ok();
        let is_near_deadline = started.zip(allowed).is_some_and(|(started, allowed)| {
            now.duration_since(started) + BEFORE_DEADLINE >= allowed
        });
        let hasty = session.with_timeout(Duration::ZERO);
        for pod in worst(pods) {
            let saved = self.0.get(pod.uid());
            let is_due = saved.is_none_or(|saved| match saved.severity {
                Severity::Crashed if pod.is_terminating() && saved.has_log => false,
                _ => is_near_deadline || saved.resource_version != pod.resource_version(),
            });
            if is_due && let Some(report) = explain(&hasty, pod).await {
                self.add(pod, report);
            }
        }
    }

    /// A report that has a log is never replaced by one that has none.
    fn add(&mut self, pod: &LiveObject, report: PodReport) {
        match self.0.get_mut(pod.uid()) {
            Some(saved) if saved.has_log && !report.has_log => {
                saved.resource_version = report.resource_version;
            }
            _ => drop(self.0.insert(pod.uid().to_owned(), report)),
        }
    }
}

/// The few pods that are most likely to show the cause, from a list that has the newest first.
fn worst(pods: &[LiveObject]) -> impl Iterator<Item = &LiveObject> {
    let mut faulty: Vec<_> = pods
        .iter()
        .filter_map(|pod| Some((faults(pod).first()?.severity, pod)))
        .collect();
    faulty.sort_by_key(|(severity, pod)| (pod.is_terminating(), *severity));
    faulty.into_iter().take(PODS).map(|(_, pod)| pod)
}

/// One line about the pod that is most likely to show the cause.
pub(super) fn worst_fault(pods: &[LiveObject]) -> Option<String> {
    Some(shorten(&faults(worst(pods).next()?).first()?.description))
}

async fn faulty_pods(
    session: &Session,
    workload: &LiveObject,
    mut reports: SavedPods,
) -> Vec<String> {
    let mut pods = pods::list(session, workload).await.unwrap_or_default();
    // A pod that a rollout is replacing has merely been stopped.
    pods.retain(|pod| {
        !pod.is_terminating()
            || workload.reference().group() != "apps" && !reports.0.contains_key(pod.uid())
    });
    let explanations: Vec<_> = worst(&pods)
        .map(|pod| async move { Some((pod, explain(session, pod).await?)) })
        .collect();
    for (pod, report) in join_all(explanations).await.into_iter().flatten() {
        reports.add(pod, report);
    }
    let mut reports: Vec<_> = reports.0.into_values().collect();
    reports
        .sort_by(|left, right| (left.severity, &left.lines).cmp(&(right.severity, &right.lines)));
    reports
        .into_iter()
        .take(PODS)
        .flat_map(|report| report.lines)
        .collect()
}

/// Describes each container at fault, and gives the logs of those that are worst off.
async fn explain(session: &Session, pod: &LiveObject) -> Option<PodReport> {
    let mut faults = faults(pod);
    faults.truncate(CONTAINERS);
    let severity = faults.first()?.severity;
    let mut reads = Vec::new();
    for fault in &faults {
        // A container that runs again after a crash may well be the cause of the others' trouble.
        let run = fault
            .run
            .filter(|run| fault.severity == severity || run.is_previous);
        reads.push(async move {
            match run {
                Some(run) => logs::tail(session, pod, run).await,
                None => Vec::new(),
            }
        });
    }
    let (logs, events, claims) = tokio::join!(
        join_all(reads),
        recent_warnings(session, pod),
        unbound_claims(session, pod)
    );
    let mut lines = Vec::new();
    for (fault, log) in faults.iter().zip(&logs) {
        lines.push(shorten(&fault.description));
        lines.extend(log.iter().map(|line| format!("  | {line}")));
    }
    lines.extend(indented([events, claims].concat()).map(|line| shorten(&line)));
    Some(PodReport {
        severity,
        lines,
        has_log: logs.iter().any(|log| !log.is_empty()),
        resource_version: pod.resource_version().to_owned(),
    })
}

/// A pod that waits for a claim does not say what the claim waits for.
async fn unbound_claims(session: &Session, pod: &LiveObject) -> Vec<String> {
    let mut lines = Vec::new();
    for volume in items(&pod["spec"]["volumes"]) {
        let Some(name) = volume["persistentVolumeClaim"]["claimName"].as_str() else {
            continue;
        };
        let claim = ObjectRef::new(
            "v1",
            "PersistentVolumeClaim",
            pod.reference().namespace.as_deref(),
            name,
        );
        if let Ok(Some(live)) = session.get(&claim).await
            && live["status"]["phase"] != "Bound"
        {
            lines.push(format!("{claim}: not bound."));
            lines.extend(indented(recent_warnings(session, &live).await));
        }
    }
    lines
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}
