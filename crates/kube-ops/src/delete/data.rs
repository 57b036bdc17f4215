//! Tells which objects hold data: a bound claim, a volume, a namespace, a CRD, and whatever owns a claim.

use std::collections::{HashMap, HashSet};

use futures::future::try_join_all;
use kube_client::{Form, LiveObject, ObjectRef, Query, Session, json::items};
use serde_json::Value;
use tokio::sync::Mutex;

use super::{Decision, Gate, Reason};
use crate::{
    error::Result,
    set::{Inventory, Owner, Rules, locate_inventory},
};

const CLAIM: &str = "PersistentVolumeClaim";

/// The objects of ours that hold data, and that a destroy would delete.
pub async fn data_in(
    session: &Session,
    inventory: &Inventory,
    owner: &Owner,
) -> Result<Vec<ObjectRef>> {
    let mut inventory = inventory.clone();
    inventory.retain(is_of_a_data_kind);
    let inventory = locate_inventory(session, &inventory).await?;
    let rules = Rules::default();
    let (gate, data) = (
        Gate::new(session, owner, &rules, Reason::Destroy),
        DataCheck::default(),
    );
    let reads: Vec<_> = inventory
        .objects()
        .map(|object| session.get_as(form_for(object), object))
        .collect();
    let mut found = Vec::new();
    for (entry, live) in inventory.entries.iter().zip(try_join_all(reads).await?) {
        if let Some(live) = live
            && gate
                .decide(&live, super::Candidate::of(entry).proof)
                .await?
                == Decision::Delete
            && data.holds_data(session, &live).await?
        {
            found.push(entry.object.clone());
        }
    }
    Ok(found)
}

/// Whether objects of this kind hold data or own claims in the ordinary course of things.
pub(super) fn is_of_a_data_kind(object: &ObjectRef) -> bool {
    !object.is_built_in()
        || matches!(
            object.kind.as_str(),
            CLAIM | "PersistentVolume" | "Namespace" | "CustomResourceDefinition" | "StatefulSet"
        )
}

/// Whether an object with this `spec` holds data, whatever the state of the cluster is.
pub(crate) fn holds_data_by_itself(object: &ObjectRef, spec: &Value) -> bool {
    let deletes_its_claims = spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"]
        == "Delete"
        && !items(&spec["volumeClaimTemplates"]).is_empty();
    object.is("", "PersistentVolume")
        || object.is("", "Namespace")
        || object.is_crd()
        || object.is("apps", "StatefulSet") && deletes_its_claims
}

/// How much of an object [`DataCheck::holds_data`] needs.
pub(super) fn form_for(object: &ObjectRef) -> Form {
    if object.is("", CLAIM) || object.is("apps", "StatefulSet") {
        Form::Whole
    } else {
        Form::Metadata
    }
}

/// Remembers the UIDs of the claims' owners by namespace. `None` means that the claims may not be listed.
#[derive(Default)]
pub(crate) struct DataCheck(Mutex<HashMap<Option<String>, Option<HashSet<String>>>>);

impl DataCheck {
    pub(crate) async fn holds_data(&self, session: &Session, live: &LiveObject) -> Result<bool> {
        let (object, spec) = (live.reference(), &live["spec"]);
        Ok(match object.kind.as_str() {
            _ if !object.is_built_in() => self.owns_a_claim(session, live).await?.unwrap_or(true),
            // A claim that never bound has no volume yet.
            CLAIM => live["status"]["phase"] != "Pending" || !spec["volumeName"].is_null(),
            _ if holds_data_by_itself(object, spec) => true,
            _ => {
                object.namespace.is_some() && self.owns_a_claim(session, live).await? == Some(true)
            }
        })
    }

    async fn owns_a_claim(&self, session: &Session, live: &LiveObject) -> Result<Option<bool>> {
        let namespace = &live.reference().namespace;
        let mut known = self.0.lock().await;
        if !known.contains_key(namespace) {
            known.insert(
                namespace.clone(),
                claim_owners(session, namespace.as_deref()).await?,
            );
        }
        Ok(known
            .get(namespace)
            .and_then(Option::as_ref)
            .map(|owners| owners.contains(live.uid())))
    }
}

/// The UIDs of all that own a claim, directly or through others. Deleting any of them may take the claim along.
async fn claim_owners(
    session: &Session,
    namespace: Option<&str>,
) -> Result<Option<HashSet<String>>> {
    let claims = Query::new("v1", CLAIM)
        .namespace(namespace.unwrap_or_default())
        .metadata_only();
    let mut dependents = match session.list(&claims).await {
        Err(error) if error.is_forbidden() => return Ok(None),
        claims => claims?,
    };
    let mut uids = HashSet::new();
    while !dependents.is_empty() {
        let mut owners = Vec::new();
        for dependent in &dependents {
            let namespace = dependent.reference().namespace.as_deref();
            // A pod owns only the claims of its ephemeral volumes, which are meant to go with it.
            let new = dependent
                .owner_references()
                .iter()
                .filter(|owner| owner.kind != "Pod" && uids.insert(owner.uid.clone()));
            owners.extend(new.map(|owner| {
                ObjectRef::new(&owner.api_version, &owner.kind, namespace, &owner.name)
            }));
        }
        let reads: Vec<_> = owners
            .iter()
            .map(|owner| session.get_metadata(owner))
            .collect();
        dependents = match try_join_all(reads).await {
            Err(error) if error.is_forbidden() => Vec::new(),
            found => found?.into_iter().flatten().collect(),
        };
    }
    Ok(Some(uids))
}
