//! Explains why an object is not ready. Whatever cannot be read is left out.

use std::time::Duration;

use futures::future::{join, join_all};
use serde_json::Value;

use super::{
    pods::{Trouble, pods_of, trouble},
    readiness::explanation,
};
use crate::{
    DEFAULT_NAMESPACE, ObjectRef, Query, Session,
    object::{items, text},
};

const PODS: usize = 3;
const EVENTS: usize = 4;
const LOG_LINES: u32 = 10;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Selects the events about an object.
pub(super) fn events_of(object: &Value) -> Query {
    let metadata = &object["metadata"];
    let events = Query::new("v1", "Event")
        .namespace(metadata["namespace"].as_str().unwrap_or(DEFAULT_NAMESPACE));
    events.fields(&format!("involvedObject.uid={}", text(&metadata["uid"])))
}

impl Session {
    pub(super) async fn report(
        &self,
        object: &ObjectRef,
        live: Option<&Value>,
        reason: &str,
    ) -> String {
        let mut lines = vec![format!("{object}: {}.", reason.trim_end_matches('.'))];
        if let Some(live) = live {
            let hasty = self.with_timeout(Duration::ZERO);
            let details = tokio::time::timeout(
                TIME_LIMIT,
                join(hasty.warnings_about(live), hasty.troubled_pods(live)),
            );
            let (events, pods) = details.await.unwrap_or_default();
            lines.extend(indented(if live["kind"] == "Pod" {
                pods
            } else {
                [events, pods].concat()
            }));
        }
        lines.join("\n")
    }

    async fn troubled_pods(&self, workload: &Value) -> Vec<String> {
        let Some(query) = pods_of(workload) else {
            return Vec::new();
        };
        let mut pods = self.list(&query).await.unwrap_or_default();
        pods.sort_by(|left, right| created(right).cmp(created(left)));
        let mut reports = Vec::new();
        for pod in &pods {
            if let Some(trouble) = trouble(pod).filter(|_| reports.len() < PODS) {
                reports.push(self.troubled_pod(pod, trouble));
            }
        }
        join_all(reports).await.concat()
    }

    async fn troubled_pod(&self, pod: &Value, trouble: Trouble<'_>) -> Vec<String> {
        let ObjectRef {
            namespace, name, ..
        } = ObjectRef::of(pod);
        let log = async {
            let log = self
                .pod_log(
                    namespace.as_deref()?,
                    &name,
                    Some(trouble.log_of?),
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
        let (events, claims, log) =
            tokio::join!(self.warnings_about(pod), self.unbound_claims(pod), log);
        let details = [events, claims, log.unwrap_or_default()].concat();
        std::iter::once(trouble.description)
            .chain(indented(details))
            .collect()
    }

    /// A pod that waits for a claim does not say what the claim waits for.
    async fn unbound_claims(&self, pod: &Value) -> Vec<String> {
        let mut lines = Vec::new();
        for volume in items(&pod["spec"]["volumes"]) {
            let Some(name) = volume["persistentVolumeClaim"]["claimName"].as_str() else {
                continue;
            };
            let claim = ObjectRef::new(
                "v1",
                "PersistentVolumeClaim",
                pod["metadata"]["namespace"].as_str(),
                name,
            );
            if let Ok(Some(live)) = self.get(&claim).await
                && live["status"]["phase"] != "Bound"
            {
                lines.push(format!("{claim}: not bound."));
                lines.extend(indented(self.warnings_about(&live).await));
            }
        }
        lines
    }

    async fn warnings_about(&self, object: &Value) -> Vec<String> {
        let mut events = self.list(&events_of(object)).await.unwrap_or_default();
        events.retain(|event| event["type"] == "Warning" || event["reason"] == "FailedBinding");
        events.sort_by_key(|event| text(&event["lastTimestamp"]).max(created(event)).to_owned());
        let mut lines: Vec<_> = events
            .iter()
            .map(|event| format!("Event {}", explanation(event)))
            .collect();
        lines.dedup();
        lines.split_off(lines.len().saturating_sub(EVENTS))
    }
}

fn created(object: &Value) -> &str {
    text(&object["metadata"]["creationTimestamp"])
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}
