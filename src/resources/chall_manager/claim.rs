//! What the service's live claim says: who chose its class and its size, and why it gets no volume.

use anyhow::Result;
use futures::{FutureExt, StreamExt};
use kube_client::{LiveObject, ObjectRef, Query, Session};
use kube_ops::{Error, Manager};
use serde_json::Value;

use super::arguments::{ChallManager, is_shared};
use crate::kinds::object_set::{FailureWatch, Settings};

/// How provisioners speak of access modes, in lower case and without spaces.
const ACCESS_MODE_WORDS: [&str; 3] = ["accessmode", "volumecapabilit", "multi_node"];

impl ChallManager {
    /// The class that has to be sent although `pvc_storage_class` no longer names it. A claim without
    /// a volume has nothing to lose, and is made again with the default class.
    pub(super) async fn class_to_keep(&self, session: &Session) -> Result<Option<String>> {
        if self.pvc_storage_class.get().is_some() {
            return Ok(None);
        }
        match session.get(&self.claim_reference()).await? {
            Some(claim) if claim["status"]["phase"] == "Bound" => applied_class(&claim),
            _ => Ok(None),
        }
    }

    pub(super) fn claim_reference(&self) -> ObjectRef {
        self.reference("PersistentVolumeClaim", &self.claim_name())
    }

    pub(super) fn watch_for_refusal_to_share(&self) -> Option<FailureWatch> {
        let claim = is_shared(&self.pvc_access_modes).then(|| self.claim_reference())?;
        Some(Box::new(move |session| {
            refusal_to_share(session, claim.clone()).boxed()
        }))
    }

    pub(super) fn advice_on_unbound(&self, claim: &Value) -> Option<String> {
        let cause = if claim["spec"]["storageClassName"].is_null() {
            "The cluster has no default storage class. Name one in pvc_storage_class."
        } else if is_shared(&self.pvc_access_modes) {
            "It asks for ReadWriteMany, which many storage classes lack. Name one that has it in \
             pvc_storage_class or, for one replica, set pvc_access_modes = [\"ReadWriteOnce\"]."
        } else {
            return None;
        };
        Some(format!(
            "The claim {} has no volume. {cause}",
            self.claim_name()
        ))
    }
}

/// Ends when the provisioner refuses `ReadWriteMany`, which no retry changes. Many classes
/// provision only once a pod is scheduled, so this lasts as long as the wait does.
async fn refusal_to_share(session: Session, claim: ObjectRef) -> Option<Error> {
    let of_claim = format!(
        "involvedObject.uid={}",
        if_unbound(&session, &claim).await?.uid()
    );
    let mut updates = session.watch(
        Query::new("v1", "Event")
            .namespace(claim.namespace_or_default())
            .fields(&of_claim),
    );
    loop {
        let events = updates.next().await?.ok()?;
        if let Some(refusal) = events
            .iter()
            .map(LiveObject::json)
            .find_map(access_mode_refusal)
        {
            // The event may be from an earlier apply, and someone may have made a volume by hand since.
            if_unbound(&session, &claim).await?;
            return Some(Error::NotReady {
                report: format!("{claim}: {refusal}"),
                object: claim.into(),
                timed_out: false,
            });
        }
    }
}

pub(super) async fn if_unbound(session: &Session, claim: &ObjectRef) -> Option<LiveObject> {
    let claim = session.get(claim).await.ok()??;
    (claim["status"]["phase"] == "Pending").then_some(claim)
}

pub(super) fn access_mode_refusal(event: &Value) -> Option<&str> {
    let message = event["message"].as_str()?;
    let words = message.to_lowercase().replace(' ', "");
    let is_about_modes = ACCESS_MODE_WORDS.iter().any(|word| words.contains(word));
    (event["reason"] == "ProvisioningFailed" && is_about_modes).then_some(message)
}

/// The claim's class, unless the cluster chose it by default.
pub(super) fn applied_class(claim: &LiveObject) -> Result<Option<String>> {
    let path = "spec.storageClassName".parse()?;
    let is_applied =
        Manager::all(claim).any(|manager| manager.applied && manager.fields.owns(&path, claim));
    Ok(claim["spec"]["storageClassName"]
        .as_str()
        .filter(|_| is_applied)
        .map(String::from))
}

pub(super) fn was_resized_by_hand(claim: &LiveObject) -> Result<bool> {
    let path = "spec.resources.requests.storage".parse()?;
    Ok(Manager::all(claim).any(|manager| {
        manager.name != Settings::default().field_manager && manager.fields.owns(&path, claim)
    }))
}
