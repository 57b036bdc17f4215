//! Deletes and creates again an object whose immutable field changes.

use kube_client::{
    Form, LiveObject, Session, WriteOptions,
    json::{entries, is_empty},
};
use serde_json::Value;

use super::{
    Desired, claim_templates,
    writer::{Writer, Written},
};
use crate::{
    delete::{Candidate, DataCheck, Gate, Proof, Reason, settle},
    diff::{Expected, keep_grown_sizes, with_foreign_values},
    error::{Error, Result},
    set::{Action, Owner},
};

/// The immutable fields that `body` changes by leaving them out. The server would keep their values without a word.
pub(super) fn silently_kept(body: &Value, live: &LiveObject, owner: &Owner) -> Vec<String> {
    let gains_an_address = live.reference().is("", "Service")
        && live["spec"]["clusterIP"] == "None"
        && is_empty(&body["spec"]["clusterIP"])
        && is_empty(&body["spec"]["clusterIPs"])
        && body["spec"]["type"] != "ExternalName"
        && !owner
            .holders(live)
            .field("spec")
            .field("clusterIP")
            .ours
            .is_empty();
    Vec::from_iter(gains_an_address.then(|| "spec.clusterIP".to_owned()))
}

impl Writer {
    /// `fields` are the immutable ones that change.
    pub(super) async fn recreate(
        &self,
        session: &Session,
        desired: &Desired,
        live: &LiveObject,
        fields: Vec<String>,
    ) -> Result<Written> {
        let object = &desired.reference;
        let is_allowed = self.rules.allows_recreating(object);
        // A StatefulSet's successor adopts its running pods and their claims, as long as it selects them.
        let keeps_pods = object.is("apps", "StatefulSet")
            && desired.body["spec"]["selector"] == live["spec"]["selector"];
        if !is_allowed
            && (self.owner.keeps(live)
                || !keeps_pods && self.would_lose_data(session, desired, live).await?)
        {
            return Err(Error::HoldsData {
                object: object.clone().into(),
                fields,
            });
        }
        let successor = self.successor(session, desired, live).await?;
        let expansions = claim_templates::check(session, &successor, live, is_allowed).await?;
        self.check_successor(session, &successor).await?;
        if self.dry_run {
            return Ok(self.not_sent(desired, Action::Recreated, live, Form::Whole));
        }

        claim_templates::expand(session, &expansions).await?;
        let mut gate = Gate::new(session, &self.owner, &self.rules, Reason::Recreate);
        gate.orphans_pods = keeps_pods;
        let candidate = Candidate {
            object,
            proof: Proof::Takeover(live.uid()),
            version: None,
            live: Some(live.clone()),
        };
        settle(session, object, gate.delete(candidate).await).await?;
        let expected = if successor == desired.body {
            Expected::exactly(&successor)
        } else {
            Expected::for_now(successor)
        };
        self.create_as(Action::Recreated, session, desired, &expected)
            .await
    }

    async fn would_lose_data(
        &self,
        session: &Session,
        desired: &Desired,
        live: &LiveObject,
    ) -> Result<bool> {
        if !desired.reference.is("", "Secret") {
            // A custom resource may stand for anything, such as a database.
            return Ok(!desired.reference.is_built_in()
                || DataCheck::default().holds_data(session, live).await?);
        }
        let holders = self.owner.holders(live).field("data");
        let mut changing = entries(&live["data"])
            .filter(|(key, value)| !is_empty(value) && desired.body["data"][key] != **value);
        Ok(changing
            .any(|(key, _)| self.rules.has_generated_values || holders.field(key).ours.is_empty()))
    }

    /// The body with the live values of the fields that are left to others, since nobody holds any field of a new object.
    async fn successor(
        &self,
        session: &Session,
        desired: &Desired,
        live: &LiveObject,
    ) -> Result<Value> {
        let ignored: Vec<_> = self.rules.ignored_in(&desired.reference).cloned().collect();
        let mut successor = with_foreign_values(&desired.body, live, &ignored);
        keep_grown_sizes(&mut successor, live, &self.rules);
        let replicas = &live["spec"]["replicas"];
        if successor["spec"].is_object()
            && successor["spec"]["replicas"] != *replicas
            && self.autoscalers.scales(session, &desired.reference).await? == Some(true)
        {
            successor["spec"]["replicas"] = replicas.clone();
        }
        Ok(successor)
    }

    /// Nothing is deleted for a successor that the server would refuse. It validates before it looks for the name.
    async fn check_successor(&self, session: &Session, successor: &Value) -> Result<()> {
        // The old object still counts against quotas, and still has its addresses and ports.
        let is_in_the_way = |error: &kube_client::Error| {
            let message = error.status().map_or("", |status| &status.message);
            error.is_already_exists()
                || message.contains("already allocated")
                || message.contains("exceeded quota")
        };
        let options = WriteOptions {
            form: Form::Metadata,
            ..self.rules.write_options(&self.owner, true)
        };
        match session.create(successor, options).await {
            Err(error) if !is_in_the_way(&error) => Err(error.into()),
            _ => Ok(()),
        }
    }
}
