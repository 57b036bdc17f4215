//! What we expect of one live object, once the fields that are left to others are taken out.

use kube_client::{LiveObject, Result, Session};
use serde_json::Value;

use super::{
    Autoscalers,
    compare::{Comparison, Mismatch},
    foreign_fields::without_foreign_fields,
    keep_grown_sizes,
};
use crate::{
    field_path::FieldPath,
    set::{Entry, Owner, Rules},
};

pub(crate) struct Expected {
    /// This is both what is sent and what is compared.
    pub(crate) body: Value,
    /// Whether a field is left to others for a reason that may end while the object stays the same.
    is_conditional: bool,
    /// Whether the replicas are left to an autoscaler that is not one of the set's objects.
    is_autoscaled: bool,
}

impl Expected {
    /// Expects all of `body`.
    pub(crate) fn exactly(body: &Value) -> Self {
        Self {
            body: body.clone(),
            is_conditional: false,
            is_autoscaled: false,
        }
    }

    /// Expects `body`, which carries live values that are not the declared ones.
    pub(crate) fn for_now(body: Value) -> Self {
        Self {
            body,
            is_conditional: true,
            is_autoscaled: false,
        }
    }

    pub(crate) async fn of(
        session: &Session,
        declared: &Value,
        live: &LiveObject,
        owner: &Owner,
        rules: &Rules,
        autoscalers: &Autoscalers,
        has_new_bundles: bool,
    ) -> Result<Self> {
        let paths = autoscalers
            .foreign_paths(session, declared, live, owner, rules)
            .await?;
        let without = |paths| without_foreign_fields(declared, live, owner, paths, has_new_bundles);
        let mut body = without(&paths);
        let is_conditional = !paths.is_empty() && body != without(&[]);
        keep_grown_sizes(&mut body, live, rules);
        let object = live.reference();
        let is_autoscaled =
            paths.len() > rules.ignored_in(object).count() && !autoscalers.is_scaled_by_set(object);
        Ok(Self {
            body,
            is_conditional,
            is_autoscaled,
        })
    }

    /// Remembers the answer to our own write. Wherever it differs from what we sent, the server or a webhook meant it to.
    pub(crate) fn record_write(
        &self,
        entry: &mut Entry,
        written: &LiveObject,
        owner: &Owner,
        rules: &Rules,
    ) {
        self.note_autoscaler(entry);
        let comparison = Comparison::of(&self.body, written, owner);
        let rewrites = comparison.mismatches.iter().filter(|_| !rules.confidential);
        entry.rewrites = rewrites.map(|mismatch| mismatch.rewrite.clone()).collect();
        self.record(entry, written, &comparison, owner, rules);
    }

    /// Returns the mismatches that are not known rewrites. If there are none, the entry remembers `live` as right.
    pub(crate) fn check(
        &self,
        entry: &mut Entry,
        live: &LiveObject,
        owner: &Owner,
        rules: &Rules,
    ) -> Vec<Mismatch> {
        self.note_autoscaler(entry);
        let mut comparison = Comparison::of(&self.body, live, owner);
        comparison
            .mismatches
            .retain(|mismatch| !entry.rewrites.contains(&mismatch.rewrite));
        if comparison.mismatches.is_empty() {
            self.record(entry, live, &comparison, owner, rules);
        }
        comparison.mismatches
    }

    fn note_autoscaler(&self, entry: &mut Entry) {
        let replicas = FieldPath::of_fields(&["spec", "replicas"]);
        if self.is_autoscaled && !entry.left_to_others.contains(&replicas) {
            entry.left_to_others.push(replicas);
        }
    }

    fn record(
        &self,
        entry: &mut Entry,
        live: &LiveObject,
        comparison: &Comparison,
        owner: &Owner,
        rules: &Rules,
    ) {
        entry.observe(live, owner, rules);
        entry.fingerprint = None;
        if !self.is_conditional {
            // The generation's fingerprint covers labels and the keys of list items, which may be confidential.
            entry.take_fingerprint(
                live,
                owner,
                comparison.holds_metadata && !rules.confidential,
            );
        }
    }
}
