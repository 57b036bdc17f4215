use kube_client::{Form, LiveObject, ObjectRef};
use serde_json::Value;

use crate::{
    digest::digest,
    set::{Entry, Located, Owner, Rules, Stage, apply_body},
};

/// One object that is to be written.
pub(crate) struct Desired {
    pub(crate) reference: ObjectRef,
    plural: Option<String>,
    pub(crate) body: Value,
    /// The digest of the body, unless that is confidential.
    pub(super) digest: Option<String>,
    pub(crate) previous: Option<Entry>,
    pub(crate) observed: Observed,
    pub(super) is_marked_unfinished: bool,
    /// No secret goes into a mark, so only its content shows that a secret object came from these very arguments.
    pub(super) needs_proof: bool,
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
    ) -> Self {
        let Located {
            object,
            reference,
            plural,
        } = located;
        let mut body = apply_body(&object, &reference, owner);
        let digest = (!rules.confidential).then(|| digest(&body));
        // An apply spends its time waiting for workloads, so they are what a killed one most likely leaves.
        let label = rules.unfinished_label.filter(|_| reference.runs_pods());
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
            needs_proof: rules.is_first_apply() && (rules.confidential || object.is_secret()),
        }
    }

    pub(super) fn stage(&self) -> Stage {
        Stage::of(
            &self.reference,
            self.body["type"] == "kubernetes.io/service-account-token",
        )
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

    pub(super) fn form_to_check(&self) -> Form {
        if self.previous.is_none() && self.needs_proof {
            Form::Whole
        } else {
            Form::Metadata
        }
    }

    /// Metadata shows that an object is absent or untouched, but writing over one takes all of it.
    pub(super) fn form_to_write(&self) -> Form {
        let is_likely_skipped = self
            .unchanged()
            .is_some_and(|entry| entry.fingerprint.is_some());
        if self.previous.is_none() || is_likely_skipped {
            self.form_to_check()
        } else {
            Form::Whole
        }
    }
}
