//! Deletes and creates again an object whose immutable field changes.

use serde_json::{Value, json};

use super::{
    item::Item,
    write::{Writer, Written},
};
use crate::{
    Action, Error, ObjectRef, Owner, Result, Session, discovery::built_in_scope, request::Form,
};

impl Writer {
    /// Recreates the object if `refusal` is one of a change that cannot be made in place.
    pub(super) async fn recreate(
        &self,
        session: &Session,
        item: &Item,
        live: &Value,
        owner: &Owner,
        refusal: Error,
    ) -> Result<Written> {
        let fields = refusal.immutable_fields();
        if fields.is_empty() {
            return Err(refusal);
        }
        let object = &item.object;
        // A StatefulSet's successor adopts its running pods, as long as it selects them.
        let keeps_pods = object.is("apps", "StatefulSet")
            && item.body["spec"]["selector"] == live["spec"]["selector"];
        if (holds_data(object, live, keeps_pods) || self.owner.keeps(live))
            && !self.rules.allows_recreating(object)
        {
            return Err(Error::HoldsData {
                object: object.clone().into(),
                fields,
            });
        }
        let successor = self
            .cession
            .successor(session, &item.body, live, owner, &self.rules)
            .await?;
        check_successor(session, &successor).await?;
        if self.dry_run {
            return Ok(self.not_sent(item, Action::Recreated, live, Form::Whole));
        }

        let propagation = match (keeps_pods, object.runs_pods()) {
            (true, _) => "Orphan",
            (false, true) => "Foreground",
            (false, false) => "Background",
        };
        if let Some(lingering) = session
            .delete_with(
                object,
                &json!({"uid": live["metadata"]["uid"]}),
                propagation,
            )
            .await?
        {
            session.await_gone(object, &lingering).await?;
        }
        self.create_as(Action::Recreated, session, item, &successor)
            .await
    }
}

fn holds_data(object: &ObjectRef, live: &Value, keeps_pods: bool) -> bool {
    match object.kind.as_str() {
        // A custom resource may stand for anything, such as a database.
        _ if built_in_scope(object).is_none() => true,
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
    let Err(error) = session.create_dry(successor).await else {
        return Ok(());
    };
    // The old object still counts against quotas, and still has its addresses and ports.
    let is_in_the_way =
        |message: &str| message.contains("already allocated") || message.contains("exceeded quota");
    if error.is_already_exists()
        || error
            .status()
            .is_some_and(|status| is_in_the_way(&status.message))
    {
        Ok(())
    } else {
        Err(error)
    }
}
