//! Finds the pods that a workload owns. Its selector also matches others' pods, so owner references decide.

use std::collections::HashMap;

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube_client::{
    LiveObject, ObjectRef, Query, Result, Session,
    json::{entries, items, text},
};
use serde_json::Value;

/// The pods of a workload, newest first. A Pod counts as its own.
pub(super) async fn list(session: &Session, workload: &LiveObject) -> Result<Vec<LiveObject>> {
    let Some(query) = selection(workload) else {
        return Ok(Vec::new());
    };
    let pods = session.list(&query).await?;
    Ok(Ownership::new(session, workload).keep_owned(pods).await)
}

/// The same pods, now and after each change. The stream ends if they cannot be read.
pub(super) fn watch(
    session: &Session,
    workload: &LiveObject,
) -> BoxStream<'static, Vec<LiveObject>> {
    let Some(query) = selection(workload) else {
        return stream::empty().boxed();
    };
    let state = (session.watch(query), Ownership::new(session, workload));
    let owned = stream::unfold(state, |(mut selected, mut ownership)| async move {
        let pods = ownership.keep_owned(selected.next().await?.ok()?).await;
        Some((pods, (selected, ownership)))
    });
    owned.boxed()
}

struct Ownership {
    session: Session,
    workload: LiveObject,
    /// Whether the workload controls a ReplicaSet, by the ReplicaSet's UID.
    replica_sets: HashMap<String, bool>,
}

impl Ownership {
    fn new(session: &Session, workload: &LiveObject) -> Self {
        Self {
            session: session.clone(),
            workload: workload.clone(),
            replica_sets: HashMap::new(),
        }
    }

    async fn keep_owned(&mut self, pods: Vec<LiveObject>) -> Vec<LiveObject> {
        let mut owned = Vec::new();
        for pod in pods {
            if self.owns(&pod).await {
                owned.push(pod);
            }
        }
        owned.sort_by_key(|pod| std::cmp::Reverse(created(pod)));
        owned
    }

    async fn owns(&mut self, pod: &LiveObject) -> bool {
        match (self.workload.reference().kind.as_str(), controller(pod)) {
            ("Pod", _) => pod.uid() == self.workload.uid(),
            ("Deployment", Some(parent)) if parent.kind == "ReplicaSet" => {
                self.owns_replica_set(parent, pod).await
            }
            (_, parent) => parent.is_some_and(|parent| parent.uid == self.workload.uid()),
        }
    }

    async fn owns_replica_set(&mut self, parent: &OwnerReference, pod: &LiveObject) -> bool {
        if let Some(&is_owned) = self.replica_sets.get(&parent.uid) {
            return is_owned;
        }
        let deployment = self.workload.reference();
        let object = ObjectRef::new(
            "apps/v1",
            "ReplicaSet",
            deployment.namespace.as_deref(),
            &parent.name,
        );
        let is_owned = match self.session.get_metadata(&object).await {
            Ok(Some(live)) if live.uid() == parent.uid => {
                controller(&live).map(|owner| owner.uid == self.workload.uid())
            }
            // A Deployment names each ReplicaSet after itself and the hash in its pods' label.
            Err(error) if error.is_forbidden() => pod
                .label("pod-template-hash")
                .map(|hash| parent.name == format!("{}-{hash}", deployment.name)),
            _ => None,
        };
        // A ReplicaSet that has no controller may yet be adopted.
        self.replica_sets
            .extend(is_owned.map(|is_owned| (parent.uid.clone(), is_owned)));
        is_owned == Some(true)
    }
}

fn controller(object: &LiveObject) -> Option<&OwnerReference> {
    object
        .owner_references()
        .iter()
        .find(|owner| owner.controller == Some(true))
}

/// Selects the pods that have a workload's labels.
fn selection(workload: &LiveObject) -> Option<Query> {
    let object = workload.reference();
    let pods = Query::new("v1", "Pod").namespace(object.namespace.as_deref()?);
    let selector = &workload["spec"]["selector"];
    let labels = match object.kind.as_str() {
        _ if !object.runs_pods() => return None,
        "Pod" => return Some(pods.name(&object.name)),
        "ReplicationController" => selector,
        _ => &selector["matchLabels"],
    };
    let expressions = items(&selector["matchExpressions"])
        .iter()
        .map(|expression| {
            let (key, values) = (
                text(&expression["key"]),
                items(&expression["values"]).iter().map(text),
            );
            match text(&expression["operator"]) {
                "Exists" => key.to_owned(),
                "DoesNotExist" => format!("!{key}"),
                operator => format!(
                    "{key} {} ({})",
                    operator.to_lowercase(),
                    values.collect::<Vec<_>>().join(",")
                ),
            }
        });
    let terms: Vec<_> = entries(labels)
        .map(|(key, value)| format!("{key}={}", text(value)))
        .chain(expressions)
        .collect();
    Some(pods.labels(&terms.join(",")))
}

/// The status of each container, with init containers first.
pub(super) fn statuses(pod: &LiveObject) -> impl Iterator<Item = &Value> {
    items(&pod["status"]["initContainerStatuses"])
        .iter()
        .chain(items(&pod["status"]["containerStatuses"]))
}

pub(super) fn created(object: &LiveObject) -> Option<Timestamp> {
    object
        .metadata()
        .creation_timestamp
        .as_ref()
        .map(|time| time.0)
}
