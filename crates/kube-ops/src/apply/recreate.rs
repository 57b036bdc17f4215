//! Deletes and creates again an object whose immutable field changes.

use kube_client::{Form, LiveObject, PropagationPolicy, Session, WriteOptions};
use serde_json::Value;

use super::{
    Desired,
    write::{Writer, Written},
};
use crate::{
    delete::{await_deletion, guarded},
    diff::with_foreign_values,
    error::{Error, Result},
    set::Action,
};

/// Validation has no code for a field that cannot change, only these wordings.
const IMMUTABILITY: [&str; 9] = [
    "immutable",
    "may not change",
    "may not be changed",
    "cannot change",
    "cannot be changed",
    "can not be changed",
    "are forbidden",
    "can not be less than",
    "may not be updated",
];

/// The fields that a refused write would have changed, and that cannot change.
pub(super) fn immutable_fields(refusal: &kube_client::Error) -> Vec<String> {
    let causes = refusal
        .status()
        .filter(|status| status.code == 422)
        .into_iter()
        .flat_map(|status| &status.causes);
    let immutable = causes.filter(|cause| {
        IMMUTABILITY
            .iter()
            .any(|phrase| cause.message.contains(phrase))
    });
    immutable.map(|cause| cause.field.clone()).collect()
}

impl Writer {
    /// Recreates the object if `refusal` is that of a change which cannot be made in place.
    pub(super) async fn recreate(
        &self,
        session: &Session,
        desired: &Desired,
        live: &LiveObject,
        refusal: kube_client::Error,
    ) -> Result<Written> {
        let (object, fields) = (&desired.reference, immutable_fields(&refusal));
        if fields.is_empty() {
            return Err(refusal.into());
        }
        // A StatefulSet's successor adopts its running pods, as long as it selects them.
        let keeps_pods = object.is("apps", "StatefulSet")
            && desired.body["spec"]["selector"] == live["spec"]["selector"];
        if (holds_data(live, keeps_pods) || self.owner.keeps(live))
            && !self.rules.allows_recreating(object)
        {
            return Err(Error::HoldsData {
                object: object.clone().into(),
                fields,
            });
        }
        let ignored: Vec<_> = self.rules.ignored_in(object).cloned().collect();
        let mut successor = with_foreign_values(&desired.body, live, &ignored);
        let replicas = &live["spec"]["replicas"];
        if successor["spec"].is_object()
            && successor["spec"]["replicas"] != *replicas
            && self.autoscalers.scales(session, object).await? == Some(true)
        {
            successor["spec"]["replicas"] = replicas.clone();
        }
        check_successor(session, &successor).await?;
        if self.dry_run {
            return Ok(self.not_sent(desired, Action::Recreated, live, Form::Whole));
        }

        let propagation = match (keeps_pods, object.runs_pods()) {
            (true, _) => PropagationPolicy::Orphan,
            (false, true) => PropagationPolicy::Foreground,
            (false, false) => PropagationPolicy::Background,
        };
        if let Some(terminating) = session
            .delete(object, &guarded(Some(live.uid()), None, propagation))
            .await?
        {
            await_deletion(session, &terminating).await?;
        }
        self.create_as(Action::Recreated, session, desired, &successor)
            .await
    }
}

fn holds_data(live: &LiveObject, keeps_pods: bool) -> bool {
    match live.reference().kind.as_str() {
        // A custom resource may stand for anything, such as a database.
        _ if !live.reference().is_built_in() => true,
        // A claim that never bound has no volume yet.
        "PersistentVolumeClaim" => {
            live["status"]["phase"] != "Pending" || !live["spec"]["volumeName"].is_null()
        }
        "PersistentVolume" | "Namespace" | "CustomResourceDefinition" => true,
        "StatefulSet" => {
            live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
                && !keeps_pods
        }
        _ => false,
    }
}

/// Nothing is deleted for a successor that the server would refuse. It validates before it looks for the name.
async fn check_successor(session: &Session, successor: &Value) -> Result<()> {
    // The old object still counts against quotas, and still has its addresses and ports.
    let is_in_the_way = |error: &kube_client::Error| {
        let message = error.status().map_or("", |status| &status.message);
        error.is_already_exists()
            || message.contains("already allocated")
            || message.contains("exceeded quota")
    };
    match session
        .create(
            successor,
            WriteOptions {
                dry_run: true,
                ..WriteOptions::metadata_only()
            },
        )
        .await
    {
        Err(error) if !is_in_the_way(&error) => Err(error.into()),
        _ => Ok(()),
    }
}
