use kube_client::{Form, LiveObject, ObjectRef, json::is_empty};
use serde_json::Value;

use crate::{
    digest::digest,
    set::{Entry, Located, Owner, Rules, Stage, apply_body},
    wait::has_readiness,
};

/// One object that is to be written.
#[derive(Clone)]
pub(crate) struct Desired {
    pub(crate) reference: ObjectRef,
    plural: Option<String>,
    pub(crate) body: Value,
    /// The digest of the body, unless that is confidential.
    pub(super) digest: Option<String>,
    pub(crate) previous: Option<Entry>,
    pub(crate) observed: Observed,
    pub(super) is_marked_unfinished: bool,
}

/// What is known of the live object.
#[derive(Clone)]
pub(crate) enum Observed {
    Unread,
    Absent,
    Present(LiveObject, Form),
}

impl Desired {
    pub(super) fn new(
        located: Located,
        previous: Option<&Entry>,
        owner: &Owner,
        rules: &Rules,
        is_alone: bool,
    ) -> Self {
        let Located {
            object,
            reference,
            plural,
        } = located;
        let mut body = apply_body(&object, &reference, owner);
        let digest = (!rules.confidential).then(|| digest(&body));
        let is_last_write = is_alone && rules.ends_with_write && !has_readiness(&body);
        let label = rules.unfinished_label.filter(|_| !is_last_write);
        if let Some(label) = label {
            body["metadata"]["labels"][label] = "true".into();
        }
        Self {
            reference,
            plural,
            body,
            digest,
            previous: previous.cloned(),
            observed: Observed::Unread,
            is_marked_unfinished: label.is_some(),
        }
    }

    pub(super) fn stage(&self) -> Stage {
        Stage::of(
            &self.reference,
            self.body["type"] == "kubernetes.io/service-account-token",
        )
    }

    /// After a write that the entry does not record, the next one has to read the object first.
    pub(super) fn forget_live_state(&mut self) {
        self.observed = Observed::Unread;
        if let Some(entry) = &mut self.previous {
            entry.forget_fingerprints();
        }
    }

    /// An entry that knows nothing of the live object.
    pub(super) fn entry(&self) -> Entry {
        Entry::new(self.reference.clone(), self.plural.clone(), &self.body)
    }

    /// The remembered entry, if the same body was applied last time.
    pub(crate) fn unchanged(&self) -> Option<&Entry> {
        self.previous
            .as_ref()
            .filter(|entry| entry.digest.is_some() && entry.digest == self.digest)
    }

    /// The object's UID, if it was last seen with all our fields as we left them.
    pub(crate) fn untouched_uid(&self) -> Option<&str> {
        let entry = self.previous.as_ref()?;
        entry.uid.as_deref().filter(|_| entry.fingerprint.is_some())
    }

    /// Only the live Service shows whether it is headless, which the server would silently leave it.
    pub(super) fn may_lose_cluster_ip(&self) -> bool {
        self.reference.is("", "Service") && is_empty(&self.body["spec"]["clusterIP"])
    }

    /// Metadata shows that an object is absent or untouched, but writing over one takes all of it.
    pub(super) fn form_to_write(&self) -> Form {
        let is_likely_skipped = self
            .unchanged()
            .is_some_and(|entry| entry.fingerprint.is_some());
        if self.previous.is_none() || is_likely_skipped {
            Form::Metadata
        } else {
            Form::Whole
        }
    }
}
