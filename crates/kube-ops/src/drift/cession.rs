//! Finds out which fields of a set's objects are left to others, asking the cluster only if replicas differ.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use serde_json::Value;
use tokio::sync::OnceCell;

use super::{
    holders::Holders,
    leave::{inherit, leave_to_others},
};
use crate::{
    FieldPath, Inventory, ObjectRef, ObjectSet, Owner, Query, Result, Rules, Session,
    cluster::lock, object::text,
};

const AUTOSCALER: &str = "HorizontalPodAutoscaler";

/// A namespace, a kind and a name.
type Target = (Option<String>, String, String);
/// `None` if the namespace's autoscalers may not be read.
type Targets = Option<HashSet<Target>>;

pub(crate) struct Cession {
    /// What the set's own autoscalers scale.
    scaled_by_set: HashSet<Target>,
    /// The autoscalers that were ours. The set says what becomes of them, not the cluster.
    own_autoscalers: HashSet<(Option<String>, String)>,
    scaled_by_others: Mutex<HashMap<String, Arc<OnceCell<Targets>>>>,
}

fn target_of(autoscaler: &Value, namespace: &str) -> Target {
    let target = &autoscaler["spec"]["scaleTargetRef"];
    // KEDA's ScaledObject has the same field, and defaults its kind.
    let kind = target["kind"].as_str().unwrap_or("Deployment");
    (
        Some(namespace.to_owned()),
        kind.to_owned(),
        text(&target["name"]).to_owned(),
    )
}

impl Cession {
    pub(crate) fn new(set: &ObjectSet, previous: &Inventory) -> Self {
        let autoscalers = set
            .objects
            .iter()
            .filter(|object| matches!(object.kind(), AUTOSCALER | "ScaledObject"));
        let own = previous
            .objects()
            .filter(|object| object.kind == AUTOSCALER);
        Self {
            scaled_by_set: autoscalers
                .map(|object| {
                    target_of(object.value(), object.namespace().unwrap_or(&set.namespace))
                })
                .collect(),
            own_autoscalers: own
                .map(|object| (object.namespace.clone(), object.name.clone()))
                .collect(),
            scaled_by_others: Mutex::default(),
        }
    }

    /// What remains of `body` for us to say about the whole object `live`.
    pub(crate) async fn remainder(
        &self,
        session: &Session,
        body: &Value,
        live: &Value,
        owner: &Owner,
        rules: &Rules,
    ) -> Result<Value> {
        let object = ObjectRef::of(body);
        let replicas = FieldPath::of_fields(&["spec", "replicas"]);
        let holders = Holders::of(live, owner).field("spec").field("replicas");
        let wanted = &body["spec"]["replicas"];
        let would_scale =
            *wanted != live["spec"]["replicas"] && !(wanted.is_null() && holders.ours.is_empty());
        let is_autoscaled = would_scale && self.is_autoscaled(session, &object, &holders).await?;
        Ok(leave_to_others(
            body,
            live,
            owner,
            rules
                .ignored_in(&object)
                .chain(is_autoscaled.then_some(&replicas)),
        ))
    }

    /// `body` with the live values of the fields left to others, for an object that replaces `live`.
    pub(crate) async fn successor(
        &self,
        session: &Session,
        body: &Value,
        live: &Value,
        owner: &Owner,
        rules: &Rules,
    ) -> Result<Value> {
        let object = ObjectRef::of(body);
        let holders = Holders::of(live, owner).field("spec").field("replicas");
        let is_autoscaled = body["spec"]["replicas"] != live["spec"]["replicas"]
            && self.is_autoscaled(session, &object, &holders).await?;
        let mut successor = inherit(body, live, rules.ignored_in(&object));
        if let Some(spec) = successor
            .get_mut("spec")
            .and_then(Value::as_object_mut)
            .filter(|_| is_autoscaled)
        {
            spec.insert("replicas".into(), live["spec"]["replicas"].clone());
        }
        Ok(successor)
    }

    async fn is_autoscaled(
        &self,
        session: &Session,
        object: &ObjectRef,
        replicas: &Holders<'_>,
    ) -> Result<bool> {
        let target = (
            object.namespace.clone(),
            object.kind.clone(),
            object.name.clone(),
        );
        let Some(namespace) = &object.namespace else {
            return Ok(false);
        };
        if self.scaled_by_set.contains(&target) {
            return Ok(true);
        }
        let cell = lock(&self.scaled_by_others)
            .entry(namespace.clone())
            .or_default()
            .clone();
        Ok(
            match cell
                .get_or_try_init(|| self.targets_in(session, namespace))
                .await?
            {
                Some(targets) => targets.contains(&target),
                None => replicas
                    .others
                    .iter()
                    .any(|manager| manager.name == "kube-controller-manager"),
            },
        )
    }

    async fn targets_in(&self, session: &Session, namespace: &str) -> Result<Targets> {
        let autoscalers = match session
            .list(&Query::new("autoscaling/v1", AUTOSCALER).namespace(namespace))
            .await
        {
            Err(error) if error.is_forbidden() => return Ok(None),
            autoscalers => autoscalers?,
        };
        let foreign = autoscalers.iter().filter(|autoscaler| {
            let ObjectRef {
                namespace, name, ..
            } = ObjectRef::of(autoscaler);
            !self.own_autoscalers.contains(&(namespace, name))
        });
        Ok(Some(
            foreign
                .map(|autoscaler| target_of(autoscaler, namespace))
                .collect(),
        ))
    }
}
