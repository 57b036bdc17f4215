use serde_json::Value;

use super::provisional;
use crate::{
    ObjectRef, Owner, Rules,
    request::Form,
    set::{Entry, Located, Stage, digest, payload},
};

/// One object on its way into the cluster.
pub(super) struct Item {
    pub(super) object: ObjectRef,
    plural: Option<String>,
    pub(super) body: Value,
    /// Of the body, unless that is confidential.
    pub(super) digest: Option<String>,
    pub(super) previous: Option<Entry>,
    pub(super) seen: Seen,
    pub(super) is_marked_incomplete: bool,
    /// No secret goes into a mark, so only its content shows that a secret object is from these very arguments.
    pub(super) needs_proof: bool,
}

/// What is known of the live object.
#[derive(Clone)]
pub(super) enum Seen {
    Unread,
    Absent,
    Live(Value, Form),
}

impl Item {
    pub(super) fn new(
        located: Located,
        previous: Option<&Entry>,
        owner: &Owner,
        rules: &Rules,
    ) -> Self {
        let Located {
            object,
            place,
            plural,
        } = located;
        let mut body = payload(&object, &place, owner);
        let digest = (!rules.confidential).then(|| digest(&body));
        // Workloads are what an apply waits for, and so what a killed one most likely leaves.
        let is_marked_incomplete = rules.provisional && place.runs_pods();
        if is_marked_incomplete {
            body["metadata"]["labels"][provisional::INCOMPLETE] = "true".into();
        }
        Self {
            object: place,
            plural,
            body,
            digest,
            previous: previous.cloned(),
            seen: Seen::Unread,
            is_marked_incomplete,
            needs_proof: rules.provisional && (rules.confidential || object.is_secret()),
        }
    }

    pub(super) fn stage(&self) -> Stage {
        Stage::of(
            &self.object,
            self.body["type"] == "kubernetes.io/service-account-token",
        )
    }

    /// An entry that knows nothing of the live object.
    pub(super) fn entry(&self) -> Entry {
        Entry::new(self.object.clone(), self.plural.clone(), &self.body)
    }

    /// The remembered entry, if the same body was applied last time.
    pub(super) fn unchanged(&self) -> Option<&Entry> {
        self.previous
            .as_ref()
            .filter(|entry| entry.digest.is_some() && entry.digest == self.digest)
    }

    /// The object's UID, if it was last seen with all our fields as we left them.
    pub(super) fn untouched_uid(&self) -> Option<&str> {
        let entry = self.previous.as_ref()?;
        entry.uid.as_deref().filter(|_| entry.stamp.is_some())
    }

    /// Whether a dry run has to read the object first. The others are read only if theirs is refused.
    pub(super) fn is_read_to_rehearse(&self, rules: &Rules) -> bool {
        match self.previous {
            Some(_) => self.untouched_uid().is_none(),
            // One object's marks may show that the others are abandoned, and a missing namespace spares its contents.
            None => rules.provisional || self.object.is("", "Namespace"),
        }
    }

    pub(super) fn form_to_check(&self) -> Form {
        if self.previous.is_none() && self.needs_proof {
            Form::Whole
        } else {
            Form::Metadata
        }
    }

    /// Metadata shows that an object is absent or untouched. Writing over one takes all of it.
    pub(super) fn form_to_write(&self) -> Form {
        let is_likely_skipped = self.unchanged().is_some_and(|entry| entry.stamp.is_some());
        if self.previous.is_none() || is_likely_skipped {
            self.form_to_check()
        } else {
            Form::Whole
        }
    }
}
