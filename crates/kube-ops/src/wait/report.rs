//! Explains why an object is not ready. Whatever cannot be read is left out.

use std::{cmp::Reverse, time::Duration};

use futures::future::{join, join_all};
use jiff::Timestamp;
use kube_client::{
    LiveObject, ObjectRef, Query, Session,
    json::{items, text},
};

use super::{
    pods::{PodFault, fault_of, pods_of},
    readiness::explanation,
};

const PODS: usize = 3;
const EVENTS: usize = 4;
const LOG_LINES: u32 = 10;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Selects the events about an object.
pub(super) fn events_of(object: &LiveObject) -> Query {
    let events = Query::new("v1", "Event").namespace(object.reference().namespace_or_default());
    events.fields(&format!("involvedObject.uid={}", object.uid()))
}

pub(super) async fn report(
    session: &Session,
    object: &ObjectRef,
    live: Option<&LiveObject>,
    reason: &str,
) -> String {
    let mut lines = vec![format!("{object}: {}.", reason.trim_end_matches('.'))];
    if let Some(live) = live {
        let hasty = session.with_timeout(Duration::ZERO);
        let details = tokio::time::timeout(
            TIME_LIMIT,
            join(warning_events(&hasty, live), faulty_pods(&hasty, live)),
        );
        let (events, pods) = details.await.unwrap_or_default();
        lines.extend(indented(if object.kind == "Pod" {
            pods
        } else {
            [events, pods].concat()
        }));
    }
    lines.join("\n")
}

async fn faulty_pods(session: &Session, workload: &LiveObject) -> Vec<String> {
    let Some(query) = pods_of(workload) else {
        return Vec::new();
    };
    let mut pods = session.list(&query).await.unwrap_or_default();
    pods.sort_by_key(|pod| Reverse(created(pod)));
    let reports: Vec<_> = pods
        .iter()
        .filter_map(|pod| Some(faulty_pod(session, pod, fault_of(pod)?)))
        .take(PODS)
        .collect();
    join_all(reports).await.concat()
}

async fn faulty_pod(session: &Session, pod: &LiveObject, fault: PodFault<'_>) -> Vec<String> {
    let object = pod.reference();
    let log = async {
        let log = session
            .pod_log(
                object.namespace_or_default(),
                &object.name,
                Some(fault.log_of?),
                LOG_LINES,
            )
            .await
            .ok()?;
        Some(
            log.lines()
                .map(|line| format!("| {line}"))
                .collect::<Vec<_>>(),
        )
    };
    let (events, claims, log) = tokio::join!(
        warning_events(session, pod),
        unbound_claims(session, pod),
        log
    );
    let details = [events, claims, log.unwrap_or_default()].concat();
    std::iter::once(fault.description)
        .chain(indented(details))
        .collect()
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
            lines.extend(indented(warning_events(session, &live).await));
        }
    }
    lines
}

async fn warning_events(session: &Session, object: &LiveObject) -> Vec<String> {
    let mut events = session.list(&events_of(object)).await.unwrap_or_default();
    events.retain(|event| event["type"] == "Warning" || event["reason"] == "FailedBinding");
    events.sort_by_key(|event| {
        text(&event["lastTimestamp"])
            .parse()
            .ok()
            .max(created(event))
    });
    let mut lines: Vec<_> = events
        .iter()
        .map(|event| format!("Event {}", explanation(event.json())))
        .collect();
    lines.dedup();
    lines.split_off(lines.len().saturating_sub(EVENTS))
}

fn created(object: &LiveObject) -> Option<Timestamp> {
    object
        .metadata()
        .creation_timestamp
        .as_ref()
        .map(|time| time.0)
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}
