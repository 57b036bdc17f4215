//! Finds out whose replicas are left to an autoscaler. The cluster is asked only if the replicas differ.

use std::collections::{HashMap, HashSet};

use kube_client::{LiveObject, ObjectKey, ObjectRef, Query, Result, Session, json::text};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::{
    field_path::FieldPath,
    set::{Inventory, ObjectSet, Owner, Rules},
};

const AUTOSCALER: &str = "HorizontalPodAutoscaler";

/// A namespace, a kind and a name. Autoscalers often leave the group out, or name an outdated one.
type ScaleTarget = (Option<String>, String, String);

pub(crate) struct Autoscalers {
    scaled_by_set: HashSet<ScaleTarget>,
    /// The set decides what becomes of the autoscalers that were ours, so their live state does not count.
    ours: HashSet<ObjectKey>,
    /// The targets in each namespace, or `None` if its autoscalers may not be read.
    scaled_by_others: HashMap<String, OnceCell<Option<HashSet<ScaleTarget>>>>,
}

fn scale_target(autoscaler: &Value, namespace: &str) -> ScaleTarget {
    let target = &autoscaler["spec"]["scaleTargetRef"];
    // KEDA's ScaledObject has the same field, and defaults its kind.
    let kind = target["kind"].as_str().unwrap_or("Deployment");
    (
        Some(namespace.to_owned()),
        kind.to_owned(),
        text(&target["name"]).to_owned(),
    )
}

fn as_target(object: &ObjectRef) -> ScaleTarget {
    let ObjectRef {
        namespace,
        kind,
        name,
        ..
    } = object.clone();
    (namespace, kind, name)
}

impl Autoscalers {
    pub(crate) fn new(set: &ObjectSet, previous: &Inventory) -> Self {
        let placed = set
            .objects
            .iter()
            .map(|object| (object, object.namespace().unwrap_or(&set.namespace)));
        let autoscalers = placed
            .clone()
            .filter(|(object, _)| matches!(object.kind(), AUTOSCALER | "ScaledObject"));
        Self {
            scaled_by_set: autoscalers
                .map(|(object, namespace)| scale_target(object.value(), namespace))
                .collect(),
            ours: previous
                .objects()
                .filter(|object| object.kind == AUTOSCALER)
                .map(ObjectRef::key)
                .collect(),
            scaled_by_others: placed
                .map(|(_, namespace)| (namespace.to_owned(), OnceCell::new()))
                .collect(),
        }
    }

    /// Knows only the autoscalers that the cluster has in the namespace of `object`.
    pub(crate) fn beside(object: &ObjectRef) -> Self {
        Self {
            scaled_by_set: HashSet::new(),
            ours: HashSet::new(),
            scaled_by_others: object
                .namespace
                .iter()
                .map(|name| (name.clone(), OnceCell::new()))
                .collect(),
        }
    }

    pub(crate) fn is_scaled_by_set(&self, object: &ObjectRef) -> bool {
        self.scaled_by_set.contains(&as_target(object))
    }

    /// The paths in `live` that the rules ignore, and its replicas if `body` would change what an autoscaler has set.
    pub(crate) async fn foreign_paths(
        &self,
        session: &Session,
        body: &Value,
        live: &LiveObject,
        owner: &Owner,
        rules: &Rules,
    ) -> Result<Vec<FieldPath>> {
        let mut paths: Vec<_> = rules.ignored_in(live.reference()).cloned().collect();
        let holders = owner.holders(live).field("spec").field("replicas");
        let wanted = &body["spec"]["replicas"];
        let would_scale =
            *wanted != live["spec"]["replicas"] && !(wanted.is_null() && holders.ours.is_empty());
        if would_scale {
            let is_held_by_controller = || {
                holders
                    .others
                    .iter()
                    .any(|manager| manager.name == "kube-controller-manager")
            };
            if self
                .scales(session, live.reference())
                .await?
                .unwrap_or_else(is_held_by_controller)
            {
                paths.push(FieldPath::of_fields(&["spec", "replicas"]));
            }
        }
        Ok(paths)
    }

    /// Returns `None` if the autoscalers beside `object` may not be read.
    pub(crate) async fn scales(
        &self,
        session: &Session,
        object: &ObjectRef,
    ) -> Result<Option<bool>> {
        let target = as_target(object);
        match object
            .namespace
            .as_ref()
            .and_then(|name| self.scaled_by_others.get_key_value(name))
        {
            Some((namespace, listed)) if !self.scaled_by_set.contains(&target) => {
                let targets = listed
                    .get_or_try_init(|| self.list(session, namespace))
                    .await?;
                Ok(targets.as_ref().map(|targets| targets.contains(&target)))
            }
            in_namespace => Ok(Some(in_namespace.is_some())),
        }
    }

    async fn list(
        &self,
        session: &Session,
        namespace: &str,
    ) -> Result<Option<HashSet<ScaleTarget>>> {
        let autoscalers = match session
            .list(&Query::new("autoscaling/v1", AUTOSCALER).namespace(namespace))
            .await
        {
            Err(error) if error.is_forbidden() => return Ok(None),
            autoscalers => autoscalers?,
        };
        let foreign = autoscalers
            .iter()
            .filter(|live| !self.ours.contains(&live.reference().key()));
        Ok(Some(
            foreign
                .map(|live| scale_target(live.json(), namespace))
                .collect(),
        ))
    }
}
