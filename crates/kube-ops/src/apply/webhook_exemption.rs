//! Gets a set past its own webhook when that is down and fails closed, as after a failed apply. The webhook would refuse the
//! very pods that are to mend it.
//!
//! Until those pods exist, the webhook gets a match condition that exempts its own namespace. Every other namespace stays closed.

use std::time::Duration;

use futures::future::{join, join_all, select};
use kube_client::{
    LiveObject, ObjectRef, Query, Session,
    json::{entries, items, text},
};
use serde_json::{Value, json};

use super::{
    Desired, Observed, Prepared,
    webhook_order::{fails_closed, gates_pods},
    writer::Writer,
};
use crate::{
    set::{Inventory, ObjectSet, Rules, Stage},
    wait::{Admission, Readiness, admission, await_ready},
};

const CONDITION: &str = "windlass.dev/exempt-own-namespace";
/// A StatefulSet's broken pod has to be found stuck, and to stop, before its successor is made.
const HEAD_START: Duration = Duration::from_mins(1);
const RESTORE_LIMIT: Duration = Duration::from_secs(10);
/// A cancelled apply has to end at once.
const RESTORE_LIMIT_WHEN_CANCELLED: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Exemption {
    /// The webhook configurations as they are declared.
    configurations: Vec<Desired>,
    /// The workloads that serve their webhooks.
    servers: Vec<Desired>,
}

/// Runs `work`, such as a hook that comes before the set's apply, while the set's own webhooks that are down let it through.
pub async fn past_own_webhooks<T>(
    session: &Session,
    set: &ObjectSet,
    previous: &Inventory,
    rules: &Rules,
    work: impl Future<Output = T>,
) -> T {
    let has_webhooks = set
        .objects
        .iter()
        .any(|object| object.kind().ends_with("WebhookConfiguration"));
    // Whatever fails here fails again in the apply, which reports it.
    let prepared = if has_webhooks && !previous.entries.is_empty() {
        Box::pin(Prepared::new(session, set, previous, rules))
            .await
            .ok()
    } else {
        None
    };
    let Some((mut prepared, _)) = prepared else {
        return work.await;
    };
    prepared
        .read_before_writing(session, |desired| desired.stage() == Stage::Admission)
        .await;
    let exemption = Exemption::begin(&mut prepared.objects, &prepared.writer, session).await;
    let result = work.await;
    exemption.end(&prepared.writer, session).await;
    result
}

impl Exemption {
    /// Writing the configurations among `objects` as they are declared ends the exemption, and so does [`Exemption::end`].
    pub(super) async fn begin(objects: &mut [Desired], writer: &Writer, session: &Session) -> Self {
        let mut exemption = Self::default();
        let checks: Vec<_> = objects
            .iter()
            .map(|desired| with_exemptions(desired, objects, session))
            .collect();
        let needed = join_all(checks).await;
        for (desired, needed) in objects.iter_mut().zip(needed) {
            let Some((exempting, servers)) = needed else {
                continue;
            };
            tracing::info!(
                "{} is down, so it exempts its own namespace until its pods exist.",
                desired.reference
            );
            if let Err(error) = Box::pin(writer.write(session, &exempting)).await {
                tracing::warn!(%error, "{} could not be given the exemption.", desired.reference);
            }
            desired.forget_live_state();
            exemption.configurations.push(desired.clone());
            exemption.servers.extend(servers);
        }
        exemption
    }

    /// If `stage` is about to end the exemption, waits until each server has a pod of its present revision.
    pub(super) async fn let_servers_in_before(&self, stage: &[Desired], session: &Session) {
        if stage
            .iter()
            .any(|desired| desired.stage() == Stage::Admission)
        {
            let session = session.with_timeout(HEAD_START.min(session.remaining()));
            let waits: Vec<_> = self
                .servers
                .iter()
                .map(|server| await_current_pod(&session, server))
                .collect();
            join_all(waits).await;
        }
    }

    /// Ends the exemption where the apply does not get as far as that. If this fails too, the next apply ends it.
    pub(super) async fn end(&self, writer: &Writer, session: &Session) {
        let is_cancelled = session.sleep(Duration::ZERO).await.is_err();
        let detached = session.detached(if is_cancelled {
            RESTORE_LIMIT_WHEN_CANCELLED
        } else {
            RESTORE_LIMIT
        });
        for desired in &self.configurations {
            if Box::pin(writer.write(&detached, desired)).await.is_err() {
                session.warn(format!("{} may still exempt its own namespace from its webhooks. Apply again to end that.", desired.reference));
            }
        }
    }
}

/// A webhook configuration with the exemptions that it needs, if it needs any, and the workloads that serve it.
async fn with_exemptions(
    desired: &Desired,
    objects: &[Desired],
    session: &Session,
) -> Option<(Desired, Vec<Desired>)> {
    if desired.stage() != Stage::Admission || !matches!(desired.observed, Observed::Present(..)) {
        return None;
    }
    let checks: Vec<_> = items(&desired.body["webhooks"])
        .iter()
        .map(|webhook| servers_if_down(webhook, objects, session))
        .collect();
    let (mut exempting, mut all_servers) = (desired.clone(), Vec::new());
    for (index, servers) in join_all(checks).await.into_iter().enumerate() {
        let Some(server) = servers.first() else {
            continue;
        };
        let webhook = &mut exempting.body["webhooks"][index];
        let expression = format!(
            "!has(request.namespace) || request.namespace != {}",
            json!(server.reference.namespace)
        );
        let conditions = items(&webhook["matchConditions"]).iter().cloned();
        webhook["matchConditions"] = conditions
            .chain([json!({"name": CONDITION, "expression": expression})])
            .collect();
        all_servers.extend(servers.into_iter().cloned());
    }
    exempting.digest = None;
    (!all_servers.is_empty()).then_some((exempting, all_servers))
}

/// The workloads among `objects` that serve a webhook, if it is down and may stand in the way of the set.
async fn servers_if_down<'a>(
    webhook: &Value,
    objects: &'a [Desired],
    session: &Session,
) -> Vec<&'a Desired> {
    let target = &webhook["clientConfig"]["service"];
    let service = ObjectRef::new(
        "v1",
        "Service",
        target["namespace"].as_str(),
        text(&target["name"]),
    );
    let servers = selected_by(&service, objects);
    let Some(server) = servers
        .first()
        .filter(|_| fails_closed(webhook) && intercepts(webhook, objects))
    else {
        return Vec::new();
    };
    // A pod may be ready and still not answer, for example with the wrong certificate.
    let refuses_server = async {
        gates_pods(webhook)
            && server.unchanged().is_none()
            && admission(
                session,
                service.namespace_or_default(),
                &server.body["spec"]["template"],
            )
            .await
                == Admission::WebhookIsDown
    };
    match join(has_no_endpoint(session, &service), refuses_server).await {
        (false, false) => Vec::new(),
        _ => servers,
    }
}

fn selected_by<'a>(service: &ObjectRef, objects: &'a [Desired]) -> Vec<&'a Desired> {
    let declared = objects
        .iter()
        .find(|desired| desired.reference.key() == service.key());
    let selector = declared.map_or(&Value::Null, |service| &service.body["spec"]["selector"]);
    let is_selected = |workload: &&Desired| {
        let labels = &workload.body["spec"]["template"]["metadata"]["labels"];
        workload.reference.group() == "apps"
            && workload.reference.namespace == service.namespace
            && entries(selector).next().is_some()
            && entries(selector).all(|(label, value)| labels[label] == *value)
    };
    objects.iter().filter(is_selected).collect()
}

/// Whether a webhook concerns pods, or the API group of an object that is written before it.
fn intercepts(webhook: &Value, objects: &[Desired]) -> bool {
    let is_written_before = |group: &str| {
        objects
            .iter()
            .any(|desired| desired.stage() < Stage::Admission && desired.reference.group() == group)
    };
    let mut groups = items(&webhook["rules"])
        .iter()
        .flat_map(|rule| items(&rule["apiGroups"]))
        .map(text);
    gates_pods(webhook) || groups.any(|group| group == "*" || is_written_before(group))
}

async fn has_no_endpoint(session: &Session, service: &ObjectRef) -> bool {
    let slices = Query::new("discovery.k8s.io/v1", "EndpointSlice")
        .namespace(service.namespace_or_default());
    let slices = session
        .list(&slices.labels(&format!("kubernetes.io/service-name={}", service.name)))
        .await;
    slices.is_ok_and(|slices| {
        slices
            .iter()
            .flat_map(|slice| items(&slice["endpoints"]))
            .all(|endpoint| endpoint["conditions"]["ready"] == false)
    })
}

/// If no such pod appears, the cause is for the rollout's wait to report.
async fn await_current_pod(session: &Session, server: &Desired) {
    let object = &server.reference;
    let appears = Box::pin(session.wait_until(object, |live| {
        live.is_none_or(has_current_pod).then_some(())
    }));
    if object.kind == "StatefulSet" && server.unchanged().is_none() {
        // Only the wait for readiness replaces the broken pod of an earlier revision.
        select(
            appears,
            Box::pin(await_ready(session, object, None, Readiness::Ready, &[])),
        )
        .await;
    } else {
        let _ = appears.await;
    }
}

fn has_current_pod(workload: &LiveObject) -> bool {
    let status = &workload["status"];
    let updated = status["updatedReplicas"]
        .as_u64()
        .or(status["updatedNumberScheduled"].as_u64());
    status["observedGeneration"].as_i64() == workload.metadata().generation
        && (updated > Some(0) || workload["spec"]["replicas"] == 0)
}
