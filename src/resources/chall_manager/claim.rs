//! Why the service's claim gets no volume.

use futures::StreamExt;
use kube_ops::{Error, ObjectRef, Query, Session};
use serde_json::Value;

use super::arguments::{ChallManager, is_shared};

/// How provisioners speak of access modes, in lower case and without spaces.
const ACCESS_MODE_WORDS: [&str; 3] = ["accessmode", "volumecapabilit", "multi_node"];

impl ChallManager {
    /// Ends when the provisioner refuses `ReadWriteMany`, which no retry changes. Many classes
    /// provision only once a pod is scheduled, so this lasts as long as the wait does.
    pub(super) async fn refusal_to_share(&self, session: &Session) -> Option<Error> {
        if !is_shared(&self.pvc_access_modes) {
            return None;
        }
        let claim = self.unbound_claim(session).await?;
        let query = Query::new("v1", "Event")
            .namespace(&self.service_namespace())
            .fields(&format!(
                "involvedObject.uid={}",
                claim["metadata"]["uid"].as_str()?
            ));
        let mut updates = session.follow(query);
        loop {
            let events = updates.next().await?.ok()?;
            if let Some(refusal) = events.iter().find_map(access_mode_refusal) {
                // The event may be an earlier apply's, and a volume have been made by hand since.
                let object = ObjectRef::of(&self.unbound_claim(session).await?);
                return Some(Error::NotReady {
                    report: format!("{object}: {refusal}"),
                    object: object.into(),
                    timed_out: false,
                });
            }
        }
    }

    pub(super) async fn unbound_claim(&self, session: &Session) -> Option<Value> {
        let claim = self.reference("PersistentVolumeClaim", &self.claim_name());
        let claim = session.get(&claim).await.ok()??;
        (claim["status"]["phase"] == "Pending").then_some(claim)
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

pub(super) fn access_mode_refusal(event: &Value) -> Option<&str> {
    let message = event["message"].as_str()?;
    let words = message.to_lowercase().replace(' ', "");
    let is_about_modes = ACCESS_MODE_WORDS.iter().any(|word| words.contains(word));
    (event["reason"] == "ProvisioningFailed" && is_about_modes).then_some(message)
}
