//! The events about an object.

use kube_client::{LiveObject, Query, Session, json::text};

use super::{pods::created, readiness::explanation};

const SHOWN: usize = 4;

pub(super) fn events_of(object: &LiveObject) -> Query {
    let events = Query::new("v1", "Event").namespace(object.reference().namespace_or_default());
    events.fields(&format!("involvedObject.uid={}", object.uid()))
}

/// A line for each of the latest warnings, or none if they cannot be read.
pub(super) async fn recent_warnings(session: &Session, object: &LiveObject) -> Vec<String> {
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
    lines.split_off(lines.len().saturating_sub(SHOWN))
}
