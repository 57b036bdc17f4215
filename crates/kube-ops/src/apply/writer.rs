//! Decides how one object is written. Every write is guarded, so what was read before it may be out of date.

use std::collections::{BTreeMap, HashSet};

use kube_client::{Backoff, Form, LiveObject, Session, Status, WriteOptions};
use tokio::sync::Mutex;

use super::{Desired, Observed, recreate::silently_kept};
use crate::{
    changes::{Field, effect},
    delete::await_deletion,
    diff::{Autoscalers, Expected},
    error::Result,
    set::{Action, Applied, Change, Entry, Owner, Rules},
    wait::has_readiness,
    write::{self, Guard, immutable_fields, is_stale, server_side_apply},
};

/// After this many conflicts a write is guarded by UID alone, so that a busy status cannot hold it up for ever.
const MOST_CONFLICTS: u32 = 2;

/// The annotations of another owner of our own kind.
type Peer = BTreeMap<String, String>;

pub(crate) struct Writer {
    pub(super) owner: Owner,
    pub(super) rules: Rules,
    pub(super) autoscalers: Autoscalers,
    /// An entry for each object of the set, which knows nothing of the live object.
    pub(super) members: Vec<Entry>,
    /// The owners whose first applies did not finish.
    pub(super) abandoned: HashSet<Peer>,
    /// Those of them whose other objects have been pruned, and what became of those.
    pub(crate) pruned_peers: Mutex<BTreeMap<Peer, Vec<Change>>>,
    /// Whether the field manager differs from that of the last apply.
    pub(crate) is_renamed: bool,
    pub(crate) dry_run: bool,
}

pub(crate) struct Written {
    pub(crate) action: Action,
    pub(super) entry: Entry,
    pub(super) live: Option<LiveObject>,
    pub(super) form: Form,
    pub(crate) was_sent: bool,
    /// In a dry run, the fields that the write would change, if the object was read.
    pub(crate) changed_fields: Option<Vec<Field>>,
}

impl Written {
    pub(super) fn into_applied(self, desired: &Desired) -> Option<Applied> {
        let live = self.live?;
        // A custom resource that was not written has a status only if some controller has written to it.
        let has_no_status =
            !self.was_sent && self.entry.plural.is_some() && live.managed_fields().len() == 1;
        Some(Applied {
            object: desired.reference.clone(),
            was_sent: self.was_sent,
            is_settled: has_no_status
                || desired.reference.is_crd()
                || !has_readiness(&desired.body),
            is_marked_unfinished: desired.is_marked_unfinished,
            live: (self.form == Form::Whole).then_some(live),
        })
    }
}

impl Writer {
    pub(crate) async fn write(&self, session: &Session, desired: &Desired) -> Result<Written> {
        if let Some(written) = Box::pin(self.dry_run_from_cache(session, desired)).await {
            return Ok(written);
        }
        let awaiting_namespace =
            session.with_timeout(self.rules.prerequisite_timeout.min(session.remaining()));
        let (mut observed, mut backoff, mut conflicts) =
            (desired.observed.clone(), Backoff::default(), 0);
        loop {
            let attempt = match &observed {
                Observed::Unread => Box::pin(self.write_unread(session, desired)).await,
                Observed::Absent => Box::pin(self.create(session, desired)).await.map(Some),
                Observed::Present(live, form) => {
                    Box::pin(self.update(session, desired, live, *form, conflicts)).await
                }
            };
            match attempt {
                Ok(Some(mut written)) => {
                    // A create whose answer was lost meets its own object.
                    if matches!(desired.observed, Observed::Absent)
                        && written.action == Action::Resumed
                    {
                        written.action = Action::Created;
                    }
                    return Ok(written);
                }
                Ok(None) => {}
                Err(error)
                    if error.is(is_stale) && (conflicts == 0 || backoff.pause(session).await?) =>
                {
                    conflicts += 1;
                }
                Err(error)
                    if error.status().is_some_and(Status::lacks_namespace)
                        && backoff.pause(&awaiting_namespace).await? => {}
                Err(error) => return Err(error),
            }
            let live = session.get(&desired.reference).await?;
            observed = live.map_or(Observed::Absent, |live| {
                Observed::Present(live, Form::Whole)
            });
        }
    }

    /// Spares a dry run its read where the plan has read the object already, as for an import. The cached copy may be
    /// stale, so it counts only if the cluster accepts a write to that very object and version.
    async fn dry_run_from_cache(&self, session: &Session, desired: &Desired) -> Option<Written> {
        let needs_read = matches!(desired.observed, Observed::Unread)
            && desired.previous.is_some()
            && desired.untouched_uid().is_none();
        if !(self.dry_run && needs_read) {
            return None;
        }
        let cached = session.cache().find(&desired.reference)?;
        let attempt = self.update(session, desired, &cached, Form::Whole, 0).await;
        let written = attempt.ok()??;
        let is_same_object = written.live.as_ref()?.uid() == cached.uid();
        (written.changed_fields.is_some() && is_same_object).then_some(written)
    }

    /// Writes without reading where the guard alone shows that the object is as we expect. `None` asks for a read.
    async fn write_unread(&self, session: &Session, desired: &Desired) -> Result<Option<Written>> {
        let Some(entry) = &desired.previous else {
            return match self.create(session, desired).await {
                // Admission answers before the guard does, and may refuse only because the object exists.
                Err(error) if error.is(|error| error.is_invalid() || error.is_forbidden()) => {
                    Ok(None)
                }
                created => created.map(Some),
            };
        };
        let may_have_foreign_fields = !desired.body["spec"]["replicas"].is_null()
            || desired.reference.runs_pods()
            || self.rules.ignored_in(&desired.reference).next().is_some();
        let is_plain =
            !may_have_foreign_fields && !self.is_renamed && desired.unchanged().is_none();
        let guard = match (desired.untouched_uid(), &entry.sole_version) {
            _ if desired.may_lose_cluster_ip() => return Ok(None),
            // The fields left to others would keep values that the cluster has accepted before.
            (Some(uid), _) if self.dry_run => Guard::Uid(uid),
            (_, Some(version)) if is_plain => Guard::Version(version),
            _ => return Ok(None),
        };
        match server_side_apply(session, &desired.body, guard, self.options()).await {
            Ok(live) => {
                let is_same = entry.uid.as_deref() == Some(live.uid());
                let action = if is_same {
                    Action::Configured
                } else {
                    Action::Created
                };
                Ok(Some(self.sent(
                    desired,
                    action,
                    live,
                    &Expected::exactly(&desired.body),
                )))
            }
            Err(error)
                if error
                    .status()
                    .is_some_and(|status| !status.lacks_namespace()) =>
            {
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn create(&self, session: &Session, desired: &Desired) -> Result<Written> {
        // A Job that is gone has run, unless it is known to have changed since.
        let has_expired = |entry: &Entry| {
            entry.expires
                && !self.rules.rerun_expired_jobs
                && (entry.digest.is_none() || entry.digest == desired.digest)
        };
        match desired.previous.clone().filter(has_expired) {
            Some(entry) => Ok(Written {
                action: Action::Unchanged,
                entry: Entry {
                    digest: desired.digest.clone(),
                    ..entry
                },
                live: None,
                form: Form::Metadata,
                was_sent: false,
                changed_fields: None,
            }),
            None => {
                self.create_as(
                    Action::Created,
                    session,
                    desired,
                    &Expected::exactly(&desired.body),
                )
                .await
            }
        }
    }

    pub(super) async fn create_as(
        &self,
        action: Action,
        session: &Session,
        desired: &Desired,
        expected: &Expected,
    ) -> Result<Written> {
        let live = write::create(session, &expected.body, self.options()).await?;
        Ok(self.sent(desired, action, live, expected))
    }

    /// `None` asks for the object to be read again, in full.
    async fn update(
        &self,
        session: &Session,
        desired: &Desired,
        live: &LiveObject,
        form: Form,
        conflicts: u32,
    ) -> Result<Option<Written>> {
        let action = self.authorize(desired, live)?;
        if live.is_terminating() && self.dry_run {
            return Ok(Some(self.not_sent(desired, Action::Created, live, form)));
        } else if live.is_terminating() {
            return await_deletion(session, live).await.map(|()| None);
        } else if desired
            .unchanged()
            .is_some_and(|entry| entry.is_untouched(live, &self.owner))
        {
            return Ok(Some(self.not_sent(desired, Action::Unchanged, live, form)));
        } else if form == Form::Metadata {
            return Ok(None);
        } else if action == Action::Resumed {
            Box::pin(self.prune_abandoned(session, live)).await?;
        }

        let owner = self.owner.as_writer_of(live);
        let mut expected = Expected::of(
            session,
            &desired.body,
            live,
            &owner,
            &self.rules,
            &self.autoscalers,
            desired.has_new_bundles(),
        )
        .await?;
        if let Some(label) = self
            .rules
            .unfinished_label
            .filter(|_| desired.is_marked_unfinished)
            && (action == Action::Adopted || self.rules.was_adopted(live))
        {
            expected.body["metadata"]["labels"][label] = Rules::ADOPTED.into();
        }
        let mut immutable = silently_kept(&expected.body, live, &owner);
        if immutable.is_empty() {
            // Live values in the body, and the right to take an object over, hold only for the version that was read.
            let same_version = conflicts < MOST_CONFLICTS
                || expected.body != desired.body
                || action != Action::Configured;
            match write::overwrite(
                session,
                &expected.body,
                live,
                &owner,
                &self.rules,
                same_version,
                // A dry run compares the answer with what it has read.
                WriteOptions {
                    form: Form::Whole,
                    ..self.options()
                },
            )
            .await
            {
                Ok(written) => {
                    // After a conflict, an earlier attempt may have made the change.
                    let is_same = !self.dry_run
                        && conflicts == 0
                        && written.resource_version() == live.resource_version();
                    let action = if is_same && action == Action::Configured {
                        Action::Unchanged
                    } else {
                        action
                    };
                    let changed_fields = (self.dry_run)
                        .then(|| effect(&expected.body, [live, &written], &owner, &self.rules));
                    return Ok(Some(Written {
                        changed_fields,
                        ..self.sent(desired, action, written, &expected)
                    }));
                }
                Err(error) if is_stale(&error) || immutable_fields(&error).is_empty() => {
                    return Err(error.into());
                }
                Err(error) => immutable = immutable_fields(&error),
            }
        }
        Box::pin(self.recreate(session, desired, live, immutable))
            .await
            .map(Some)
    }

    /// The whole answer shows what webhooks made of a write. A dry run has no use for that.
    fn options(&self) -> WriteOptions<'_> {
        let form = if self.dry_run {
            Form::Metadata
        } else {
            Form::Whole
        };
        WriteOptions {
            form,
            ..self.rules.write_options(&self.owner, self.dry_run)
        }
    }

    fn sent(
        &self,
        desired: &Desired,
        action: Action,
        live: LiveObject,
        expected: &Expected,
    ) -> Written {
        let mut entry = Entry {
            digest: desired.digest.clone(),
            ..desired.entry()
        };
        if !self.dry_run {
            expected.record_write(&mut entry, &live, &self.owner, &self.rules);
            entry.observe_journal(&live);
        }
        Written {
            action,
            entry,
            live: Some(live),
            form: self.options().form,
            was_sent: true,
            changed_fields: None,
        }
    }

    pub(super) fn not_sent(
        &self,
        desired: &Desired,
        action: Action,
        live: &LiveObject,
        form: Form,
    ) -> Written {
        let mut entry = desired.previous.clone().unwrap_or_else(|| desired.entry());
        entry.observe_version(live, &self.owner);
        Written {
            action,
            entry,
            live: Some(live.clone()),
            form,
            was_sent: false,
            changed_fields: None,
        }
    }
}
