//! Writes one object. Every write is guarded, so what was read before it may be out of date.

use std::collections::HashSet;

use kube_client::{Backoff, Form, LiveObject, Session, Status, WriteOptions};
use serde_json::Value;

use super::{
    Desired, Guard, Observed, alternatives, is_stale, merge_managers::merge_managers,
    recreate::immutable_fields, server_side_apply,
};
use crate::{
    delete::await_deletion,
    diff::{Autoscalers, without_foreign_fields},
    error::Result,
    set::{Action, Applied, Entry, Owner, Ownership, Rules},
    wait::has_readiness,
};

/// After this many conflicts a write is guarded by UID alone, so that a busy status cannot hold it up for ever.
const MOST_CONFLICTS: u32 = 2;

pub(crate) struct Writer {
    pub(super) owner: Owner,
    pub(super) rules: Rules,
    pub(super) autoscalers: Autoscalers,
    /// The owners whose first applies did not finish.
    pub(super) abandoned: HashSet<Vec<String>>,
    /// Whether the field manager differs from that of the last apply.
    pub(crate) is_renamed: bool,
    pub(crate) dry_run: bool,
}

pub(crate) struct Written {
    pub(crate) action: Action,
    pub(super) entry: Entry,
    pub(super) live: Option<LiveObject>,
    pub(super) form: Form,
    pub(super) was_sent: bool,
}

impl Written {
    pub(super) fn into_applied(self, desired: &Desired) -> Option<Applied> {
        let live = self.live?;
        // A custom resource that was not written has a status only if some controller has written to it.
        let has_no_status =
            !self.was_sent && self.entry.plural.is_some() && live.managed_fields().len() == 1;
        Some(Applied {
            object: desired.reference.clone(),
            is_settled: has_no_status || desired.reference.is_crd(),
            is_marked_unfinished: desired.is_marked_unfinished,
            live: (self.form == Form::Whole).then_some(live),
        })
    }
}

impl Writer {
    pub(crate) async fn write(&self, session: &Session, desired: &Desired) -> Result<Written> {
        let awaiting_namespace =
            session.with_timeout(self.rules.prerequisite_timeout.min(session.remaining()));
        let (mut observed, mut backoff, mut conflicts) =
            (desired.observed.clone(), Backoff::default(), 0);
        loop {
            let attempt = match &observed {
                Observed::Unread => self.write_unread(session, desired).await,
                Observed::Absent => self.create(session, desired).await.map(Some),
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
            // The fields left to others would keep values that the cluster has accepted before.
            (Some(uid), _) if self.dry_run => Guard::Uid(uid),
            (_, Some(version)) if is_plain => Guard::Version(version),
            _ => return Ok(None),
        };
        match self.send(session, desired, &desired.body, guard).await {
            Ok(live) => {
                let is_same = entry.uid.as_deref() == Some(live.uid());
                let action = if is_same {
                    Action::Configured
                } else {
                    Action::Created
                };
                Ok(Some(self.sent(desired, action, live, true)))
            }
            Err(error) if error.is_invalid() || self.dry_run && error.status().is_some() => {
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
                entry,
                live: None,
                form: Form::Metadata,
                was_sent: false,
            }),
            None => {
                self.create_as(Action::Created, session, desired, &desired.body)
                    .await
            }
        }
    }

    pub(super) async fn create_as(
        &self,
        action: Action,
        session: &Session,
        desired: &Desired,
        body: &Value,
    ) -> Result<Written> {
        let live = self.send(session, desired, body, Guard::Absent).await?;
        Ok(self.sent(desired, action, live, *body == desired.body))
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
        }

        let owner = match self.owner.ownership(live) {
            Ownership::Ours => self.owner.clone(),
            Ownership::Unmarked | Ownership::Foreign => self.owner.succeeding(live),
        };
        let foreign = (self.autoscalers)
            .foreign_paths(session, &desired.body, live, &owner, &self.rules)
            .await?;
        let body = without_foreign_fields(&desired.body, live, &owner, &foreign);
        let mut result = self
            .overwrite(session, desired, &body, live, &owner, conflicts)
            .await;
        // An object that has to be recreated loses the other alternative anyway.
        let may_be_cured =
            |error: &kube_client::Error| error.is_invalid() && immutable_fields(error).is_empty();
        if desired.reference.is_built_in() && result.as_ref().is_err_and(may_be_cured) {
            match alternatives::switch(session, &body, live, self.options(Form::Whole)).await {
                // The rest cannot be tried on a switch that was not made.
                Ok(Some(_)) if self.dry_run => {
                    return Ok(Some(self.not_sent(desired, action, live, form)));
                }
                Ok(Some(switched)) => {
                    result = self
                        .overwrite(session, desired, &body, &switched, &owner, conflicts)
                        .await;
                }
                Err(error) if !error.is_invalid() => return Err(error.into()),
                _ => {}
            }
        }
        match result {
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
                Ok(Some(self.sent(
                    desired,
                    action,
                    written,
                    body == desired.body,
                )))
            }
            Err(error) if is_stale(&error) => Err(error.into()),
            Err(error) => self.recreate(session, desired, live, error).await.map(Some),
        }
    }

    async fn overwrite(
        &self,
        session: &Session,
        desired: &Desired,
        body: &Value,
        live: &LiveObject,
        owner: &Owner,
        conflicts: u32,
    ) -> kube_client::Result<LiveObject> {
        let merged = if self.dry_run {
            None
        } else {
            merge_managers(session, live, owner).await?
        };
        let live = merged.as_ref().unwrap_or(live);
        // A body that carries live values is right only for the version that they were read from.
        let guard = if conflicts >= MOST_CONFLICTS && *body == desired.body {
            Guard::Uid(live.uid())
        } else {
            Guard::Version(live.resource_version())
        };
        self.send(session, desired, body, guard).await
    }

    async fn send(
        &self,
        session: &Session,
        desired: &Desired,
        body: &Value,
        guard: Guard<'_>,
    ) -> kube_client::Result<LiveObject> {
        server_side_apply(
            session,
            body,
            guard,
            WriteOptions {
                force: true,
                ..self.options(self.answer_form(desired))
            },
        )
        .await
    }

    fn options(&self, form: Form) -> WriteOptions<'_> {
        WriteOptions {
            manager: Some(&self.owner.manager),
            dry_run: self.dry_run,
            form,
            ..WriteOptions::default()
        }
    }

    /// Only an object that will be waited for is worth having back in full.
    fn answer_form(&self, Desired { reference, .. }: &Desired) -> Form {
        if has_readiness(reference) && !reference.is_crd() && !self.dry_run {
            Form::Whole
        } else {
            Form::Metadata
        }
    }

    fn sent(
        &self,
        desired: &Desired,
        action: Action,
        live: LiveObject,
        is_covered: bool,
    ) -> Written {
        let mut entry = Entry {
            digest: desired.digest.clone(),
            ..desired.entry()
        };
        entry.observe(&live, &self.owner, &self.rules, is_covered);
        Written {
            action,
            entry,
            live: Some(live),
            form: self.answer_form(desired),
            was_sent: true,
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
        }
    }
}
