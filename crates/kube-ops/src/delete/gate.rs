//! The one way to a DELETE request.
//!
//! The gate knows why a deletion is asked for. It checks whose the object is and whether it holds data, and guards the
//! request by the UID and the resource version at which it made those checks.

use kube_client::{
    Backoff, DeleteParams, Form, LiveObject, ObjectRef, Patch, Preconditions, PropagationPolicy,
    Session, WriteOptions,
};
use serde_json::{Map, Value, json};

use super::data::{DataCheck, form_for};
use crate::{
    error::Result,
    set::{Action, Entry, Owner, Ownership, RELEASED, Rules},
};

/// Why a deletion is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The plan showed that the whole set goes, so its data goes too.
    Destroy,
    /// The object has left its set. If it holds data it stays, unless `allow_delete` lists it.
    Prune,
    /// An immutable field changes. The writer has checked what that loses.
    Recreate,
    /// This very run created the object, and has failed.
    Undo,
    /// The object is in the way of its successor, as an earlier hook or a stuck pod is. If it holds data it stays.
    Unblock,
}

/// One version of one object.
#[derive(Clone, Copy, Debug)]
pub struct Version<'a> {
    pub uid: &'a str,
    pub resource_version: &'a str,
}

impl<'a> From<&'a LiveObject> for Version<'a> {
    fn from(live: &'a LiveObject) -> Self {
        Self {
            uid: live.uid(),
            resource_version: live.resource_version(),
        }
    }
}

/// What makes an object ours that lacks our mark.
#[derive(Clone, Copy)]
pub(crate) enum Proof<'a> {
    /// Nothing does.
    Mark,
    /// It has no mark, and it is the very object that we made or imported.
    Uid(&'a str),
    /// It has no mark, and it has the name.
    Name,
    /// The writer has been allowed to take this very object over, whoever marked it.
    Takeover(&'a str),
}

pub(crate) struct Candidate<'a> {
    pub(crate) object: &'a ObjectRef,
    pub(crate) proof: Proof<'a>,
    /// A version at which the object is known to be ours, and not marked to be kept.
    pub(crate) version: Option<Version<'a>>,
    pub(crate) live: Option<LiveObject>,
}

impl<'a> Candidate<'a> {
    pub(super) fn of(entry: &'a Entry) -> Self {
        let uid = entry.uid.as_deref();
        Self {
            object: &entry.object,
            proof: uid
                .filter(|_| !entry.is_unconfirmed)
                .map_or(Proof::Mark, Proof::Uid),
            version: uid
                .zip(entry.sole_version.as_deref())
                .map(|(uid, resource_version)| Version {
                    uid,
                    resource_version,
                }),
            live: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decision {
    Delete,
    /// It holds data, and `allow_delete` lists it.
    DeleteWithData,
    /// It stays, without our marks, for any set to take up.
    Release,
    /// It stays as it is.
    Leave,
}

pub(crate) enum Deletion {
    Done(Action),
    Terminating(LiveObject),
}

pub(crate) struct Gate<'a> {
    pub(super) session: &'a Session,
    owner: &'a Owner,
    rules: &'a Rules,
    reason: Reason,
    /// The entries that stay in the set. No namespace or CRD that they need is deleted.
    pub(crate) staying: &'a [Entry],
    /// Whether a workload's pods stay, for its successor to adopt.
    pub(crate) orphans_pods: bool,
    data: DataCheck,
}

impl<'a> Gate<'a> {
    pub(crate) fn new(
        session: &'a Session,
        owner: &'a Owner,
        rules: &'a Rules,
        reason: Reason,
    ) -> Self {
        Self {
            session,
            owner,
            rules,
            reason,
            staying: &[],
            orphans_pods: false,
            data: DataCheck::default(),
        }
    }

    /// In a destroy, returns the gate that spares the namespaces and CRDs of the `kept` objects, which would go with them.
    pub(super) fn sparing<'b>(&'b self, kept: &'b [Entry]) -> Option<Gate<'b>> {
        (self.reason == Reason::Destroy).then(|| Gate {
            staying: kept,
            ..Gate::new(self.session, self.owner, self.rules, self.reason)
        })
    }

    pub(crate) async fn delete(&self, candidate: Candidate<'_>) -> Result<Deletion> {
        let Candidate { object, proof, .. } = candidate;
        if let Some(version) = candidate.version.filter(|_| !self.needs_read(&candidate)) {
            match self.send(object, version).await {
                Err(error) if error.is_conflict() => {}
                deletion => return Ok(deletion?),
            }
        }
        let (mut known, mut backoff) = (candidate.live, Backoff::default());
        loop {
            let live = match known.take() {
                Some(live) => live,
                None => match self.session.get_as(self.form_for(object), object).await? {
                    Some(live) => live,
                    None => return Ok(Deletion::Done(Action::Deleted)),
                },
            };
            // A caller that checked one object, such as a stuck pod, did not mean its successor of the same name.
            if matches!(proof, Proof::Name)
                && candidate
                    .version
                    .is_some_and(|version| version.uid != live.uid())
            {
                return Ok(Deletion::Done(Action::Deleted));
            }
            let attempt = match self.decide(&live, proof).await? {
                Decision::Leave => return Ok(Deletion::Done(Action::Kept)),
                Decision::Release => self.release(&live).await,
                Decision::Delete | Decision::DeleteWithData => {
                    self.send(object, Version::from(&live)).await
                }
            };
            match attempt {
                Err(error)
                    if (error.is_conflict() || error.is_not_found())
                        && backoff.pause(self.session).await? => {}
                deletion => return Ok(deletion?),
            }
        }
    }

    /// Deletes an object only as it was seen, for a caller whose reason to delete it may pass. Returns whether it did.
    pub(crate) async fn delete_if_unchanged(&self, live: &LiveObject) -> Result<bool> {
        if self.decide(live, Proof::Name).await? != Decision::Delete {
            return Ok(false);
        }
        match self.send(live.reference(), Version::from(live)).await {
            Err(error) if error.is_conflict() => Ok(false),
            deletion => Ok(deletion.map(|_| true)?),
        }
    }

    pub(crate) async fn decide(&self, live: &LiveObject, proof: Proof<'_>) -> Result<Decision> {
        let is_ours = match (self.owner.ownership(live), proof) {
            (Ownership::Ours, Proof::Takeover(_)) | (Ownership::Unmarked, Proof::Name) => true,
            (Ownership::Ours, _) => !self.owner.meets_other_token(live),
            (Ownership::Unmarked, Proof::Uid(uid)) | (_, Proof::Takeover(uid)) => uid == live.uid(),
            _ => false,
        };
        let holds_data = async || {
            Ok::<_, crate::error::Error>(
                !live.is_terminating() && self.data.holds_data(self.session, live).await?,
            )
        };
        let stays = self.owner.keeps(live) || self.is_needed(live.reference());
        Ok(match self.reason {
            _ if !is_ours => Decision::Leave,
            Reason::Recreate => Decision::Delete,
            Reason::Prune if stays || self.rules.was_adopted(live) => Decision::Release,
            Reason::Destroy if stays && self.rules.releases_kept => Decision::Release,
            _ if stays => Decision::Leave,
            Reason::Prune if holds_data().await? => {
                if self.rules.allows_deleting(live.reference()) {
                    Decision::DeleteWithData
                } else {
                    Decision::Release
                }
            }
            Reason::Unblock if self.looks_for_data(live.reference()) && holds_data().await? => {
                Decision::Leave
            }
            Reason::Destroy | Reason::Prune | Reason::Undo | Reason::Unblock => Decision::Delete,
        })
    }

    pub(super) fn needs_read(&self, candidate: &Candidate) -> bool {
        candidate.version.is_none()
            || self.looks_for_data(candidate.object)
            || self.is_needed(candidate.object)
    }

    pub(super) fn form_for(&self, object: &ObjectRef) -> Form {
        if self.looks_for_data(object) {
            form_for(object)
        } else {
            Form::Metadata
        }
    }

    fn looks_for_data(&self, object: &ObjectRef) -> bool {
        self.reason == Reason::Prune
            || self.reason == Reason::Unblock && super::data::is_of_a_data_kind(object)
    }

    fn is_needed(&self, object: &ObjectRef) -> bool {
        let name = Some(object.name.as_str());
        let mut staying = self.staying.iter();
        if object.is("", "Namespace") {
            self.reason == Reason::Prune && self.rules.record_namespace.as_deref() == name
                || staying.any(|entry| entry.object.namespace.as_deref() == name)
        } else {
            let defines = |entry: &Entry| {
                object.name.split_once('.')
                    == entry
                        .plural
                        .as_deref()
                        .map(|plural| (plural, entry.object.group()))
            };
            object.is_crd() && staying.any(defines)
        }
    }

    fn propagation(&self, object: &ObjectRef) -> PropagationPolicy {
        let has_pods = object.runs_pods() && object.kind != "Pod" || object.is("batch", "CronJob");
        let awaits_pods = match self.reason {
            // The successor must not run beside the pods of its predecessor.
            Reason::Recreate | Reason::Unblock => true,
            Reason::Destroy | Reason::Undo => self.rules.waits_for_pods,
            Reason::Prune => false,
        };
        match (self.orphans_pods, has_pods && awaits_pods) {
            (true, _) => PropagationPolicy::Orphan,
            (false, true) => PropagationPolicy::Foreground,
            (false, false) => PropagationPolicy::Background,
        }
    }

    #[expect(clippy::disallowed_methods, reason = "this is the gate")]
    async fn send(
        &self,
        object: &ObjectRef,
        version: Version<'_>,
    ) -> kube_client::Result<Deletion> {
        tracing::debug!(%object, reason = ?self.reason, "deleting");
        let params = DeleteParams {
            preconditions: Some(Preconditions {
                uid: Some(version.uid.to_owned()),
                resource_version: Some(version.resource_version.to_owned()),
            }),
            propagation_policy: Some(self.propagation(object)),
            ..DeleteParams::default()
        };
        let terminating = self.session.delete(object, &params).await?;
        Ok(terminating.map_or(Deletion::Done(Action::Deleted), Deletion::Terminating))
    }

    async fn release(&self, live: &LiveObject) -> kube_client::Result<Deletion> {
        let removing = |keys: Vec<&str>| {
            keys.into_iter()
                .map(|key| (key.to_owned(), Value::Null))
                .collect::<Map<_, _>>()
        };
        let Owner {
            annotations,
            labels,
            manager,
            ..
        } = self.owner;
        let labels = removing(
            labels
                .keys()
                .map(String::as_str)
                .chain(self.rules.unfinished_label)
                .collect(),
        );
        let mut annotations = removing(annotations.keys().map(String::as_str).collect());
        annotations.insert(RELEASED.to_owned(), "true".into());
        let patch = json!({"metadata": {"resourceVersion": live.resource_version(), "labels": labels, "annotations": annotations}});
        let options = WriteOptions {
            manager: Some(manager),
            ..WriteOptions::metadata_only()
        };
        self.session
            .patch(live.reference(), Patch::Merge(&patch), options)
            .await?;
        Ok(Deletion::Done(Action::Released))
    }
}
