//! A LoadBalancer Service is ready when it has an address, but many clusters have nothing that would give it one.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use kube_client::{
    LiveObject, Session,
    json::{items, text},
};

use super::events::events_of;

/// A controller shows some sign of itself within this time.
const FIRST_SIGN: SignedDuration = SignedDuration::from_secs(30);

/// Whether a controller has had its time since the Service was last written.
pub(super) fn is_overdue(service: &LiveObject, now: Timestamp) -> bool {
    let written = service
        .managed_fields()
        .iter()
        .filter_map(|entry| entry.time.as_ref())
        .map(|time| time.0)
        .max();
    written.is_none_or(|written| now.duration_since(written) >= FIRST_SIGN)
}

/// Controllers add a finalizer, set a condition or record an event before they have an address to give.
pub(super) async fn has_controller(session: &Session, service: &LiveObject) -> bool {
    if !service.finalizers().is_empty() || !items(&service["status"]["conditions"]).is_empty() {
        return true;
    }
    let events = session
        .with_timeout(Duration::ZERO)
        .list(&events_of(service))
        .await
        .unwrap_or_default();
    // Every cluster has the controllers of endpoints, which also record events about Services.
    events
        .iter()
        .any(|event| !text(&event["reason"]).contains("Endpoint"))
}
