//! Writes one object. Every write is guarded, so what was read before it may be out of date.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    fold::fold_managers,
    item::{Item, Seen},
};
use crate::{
    Action, Error, FieldSet, Owner, Patch, Result, Rules, Session,
    discovery::built_in_scope,
    drift::Cession,
    object::text,
    request::{Backoff, Form},
    set::{Applied, Claim, Entry},
    wait::has_readiness,
};

/// No object has this version. An apply guarded by it creates the object, and conflicts if there is one.
const NO_SUCH_VERSION: &str = "1";
/// After this many conflicts a write stops racing the object's status, unless it carries live values.
const PATIENT_CONFLICTS: u32 = 2;

pub(super) struct Writer {
    pub(super) owner: Owner,
    pub(super) rules: Rules,
    pub(super) cession: Cession,
    /// The marks of first applies that did not finish.
    pub(super) abandoned: HashSet<String>,
    /// Whether the field manager differs from the last apply's.
    pub(super) is_renamed: bool,
    pub(super) dry_run: bool,
}

pub(super) struct Written {
    pub(super) action: Action,
    pub(super) entry: Entry,
    pub(super) live: Option<Value>,
    pub(super) form: Form,
    pub(super) was_sent: bool,
}

impl Written {
    pub(super) fn into_applied(self, item: &Item) -> Option<Applied> {
        let live = self.live?;
        // Only a controller's status can hold up a custom resource that was not written.
        let has_no_status =
            !self.was_sent && self.entry.plural.is_some() && FieldSet::managers(&live).len() == 1;
        Some(Applied {
            object: item.object.clone(),
            is_settled: has_no_status || item.object.is_definition(),
            is_marked_incomplete: item.is_marked_incomplete,
            live: (self.form == Form::Whole).then_some(live),
        })
    }
}

impl Writer {
    pub(super) async fn write(&self, session: &Session, item: &Item) -> Result<Written> {
        let patient = session.with_timeout(self.rules.patience.min(session.remaining()));
        let mut backoff = Backoff::default();
        let mut conflicts = 0;
        let mut reread = None;
        loop {
            let seen = reread.as_ref().unwrap_or(&item.seen);
            let attempt = match seen {
                Seen::Unread => self.write_unread(session, item).await,
                Seen::Absent => self.create(session, item).await.map(Some),
                Seen::Live(live, form) => {
                    Box::pin(self.update(session, item, live, *form, conflicts)).await
                }
            };
            match attempt {
                Ok(Some(mut written)) => {
                    // A create whose answer was lost meets its own object.
                    if matches!(item.seen, Seen::Absent) && written.action == Action::Resumed {
                        written.action = Action::Created;
                    }
                    return Ok(written);
                }
                Ok(None) => {}
                Err(error)
                    if is_stale(&error) && (conflicts == 0 || backoff.pause(session).await?) =>
                {
                    conflicts += 1;
                }
                Err(Error::Refused { status, .. })
                    if status.lacks_namespace() && backoff.pause(&patient).await? => {}
                Err(error) => return Err(error),
            }
            reread = Some(
                session
                    .get(&item.object)
                    .await?
                    .map_or(Seen::Absent, |live| Seen::Live(live, Form::Whole)),
            );
        }
    }

    /// Writes without reading where the guard alone shows that the object is as we expect. `None` asks for a read.
    async fn write_unread(&self, session: &Session, item: &Item) -> Result<Option<Written>> {
        let Some(entry) = &item.previous else {
            return match self.create(session, item).await {
                // Admission answers before the guard does, and may refuse only because the object exists.
                Err(error) if error.is_invalid() || error.is_forbidden() => Ok(None),
                created => created.map(Some),
            };
        };
        if let Some(uid) = item.untouched_uid().filter(|_| self.dry_run) {
            // The fields left to others would keep values that the cluster has accepted before.
            return match self.send(session, item, &item.body, ("uid", uid)).await {
                Ok(live) => Ok(Some(self.sent(item, Action::Configured, live, true))),
                Err(Error::Refused { .. }) => Ok(None),
                Err(error) => Err(error),
            };
        }
        let may_cede = !item.body["spec"]["replicas"].is_null()
            || item.object.runs_pods()
            || self.rules.ignored_in(&item.object).next().is_some();
        let is_plain = !may_cede && !self.is_renamed && item.unchanged().is_none();
        let Some(version) = entry.sole_version.as_deref().filter(|_| is_plain) else {
            return Ok(None);
        };
        match self
            .send(session, item, &item.body, ("resourceVersion", version))
            .await
        {
            Ok(live) => {
                let is_same = live["metadata"]["uid"].as_str() == entry.uid.as_deref();
                Ok(Some(self.sent(
                    item,
                    if is_same {
                        Action::Configured
                    } else {
                        Action::Created
                    },
                    live,
                    true,
                )))
            }
            Err(error) if error.is_invalid() => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn create(&self, session: &Session, item: &Item) -> Result<Written> {
        // A Job that is gone has run, unless it is known to have changed since.
        let has_expired = |entry: &&Entry| {
            entry.expires
                && !self.rules.rerun_expired_jobs
                && (entry.digest.is_none() || entry.digest == item.digest)
        };
        if let Some(entry) = item.previous.as_ref().filter(has_expired) {
            return Ok(Written {
                action: Action::Unchanged,
                entry: entry.clone(),
                live: None,
                form: Form::Metadata,
                was_sent: false,
            });
        }
        self.create_as(Action::Created, session, item, &item.body)
            .await
    }

    pub(super) async fn create_as(
        &self,
        action: Action,
        session: &Session,
        item: &Item,
        body: &Value,
    ) -> Result<Written> {
        let live = self
            .send(session, item, body, ("resourceVersion", NO_SUCH_VERSION))
            .await?;
        Ok(self.sent(item, action, live, *body == item.body))
    }

    /// `None` asks for the object to be read again, in full.
    async fn update(
        &self,
        session: &Session,
        item: &Item,
        live: &Value,
        form: Form,
        conflicts: u32,
    ) -> Result<Option<Written>> {
        let metadata = &live["metadata"];
        let action = self.right_to(item, live)?;
        if metadata["deletionTimestamp"].is_string() {
            if self.dry_run {
                return Ok(Some(self.not_sent(item, Action::Created, live, form)));
            }
            session.await_gone(&item.object, live).await?;
            return Ok(None);
        }
        if item
            .unchanged()
            .is_some_and(|entry| entry.is_untouched(live, &self.owner))
        {
            return Ok(Some(self.not_sent(item, Action::Unchanged, live, form)));
        }
        if form == Form::Metadata {
            return Ok(None);
        }

        let owner = match self.owner.claim(live) {
            Claim::Ours => self.owner.clone(),
            Claim::Unmarked | Claim::Foreign => self.owner.succeeding(live),
        };
        let body = self
            .cession
            .remainder(session, &item.body, live, &owner, &self.rules)
            .await?;
        let insists = conflicts >= PATIENT_CONFLICTS;
        let mut result = self
            .overwrite(session, item, &body, live, &owner, insists)
            .await;
        // An object that has to be recreated loses the other alternative anyway.
        let may_be_cured =
            |error: &Error| error.is_invalid() && error.immutable_fields().is_empty();
        if built_in_scope(&item.object).is_some() && result.as_ref().is_err_and(may_be_cured) {
            match session
                .switch_alternatives(&body, live, &owner, self.dry_run)
                .await
            {
                // The rest cannot be tried on a switch that was not made.
                Ok(Some(_)) if self.dry_run => {
                    return Ok(Some(self.not_sent(item, action, live, form)));
                }
                Ok(Some(switched)) => {
                    result = self
                        .overwrite(session, item, &body, &switched, &owner, insists)
                        .await;
                }
                Err(error) if !error.is_invalid() => return Err(error),
                _ => {}
            }
        }
        match result {
            Ok(written) => {
                // After a conflict, an earlier attempt may have made the change.
                let is_same = !self.dry_run
                    && conflicts == 0
                    && written["metadata"]["resourceVersion"] == metadata["resourceVersion"];
                let action = if is_same && action == Action::Configured {
                    Action::Unchanged
                } else {
                    action
                };
                Ok(Some(self.sent(item, action, written, body == item.body)))
            }
            Err(error) if is_stale(&error) => Err(error),
            Err(error) => self
                .recreate(session, item, live, &owner, error)
                .await
                .map(Some),
        }
    }

    /// Applies `body` over `live`. One that `insists` ignores changes since the read, unless it carries live values.
    async fn overwrite(
        &self,
        session: &Session,
        item: &Item,
        body: &Value,
        live: &Value,
        owner: &Owner,
        insists: bool,
    ) -> Result<Value> {
        let folded = if self.dry_run {
            None
        } else {
            fold_managers(session, &item.object, live, owner).await?
        };
        let field = if insists && *body == item.body {
            "uid"
        } else {
            "resourceVersion"
        };
        let guard = text(&folded.as_ref().unwrap_or(live)["metadata"][field]);
        self.send(session, item, body, (field, guard)).await
    }

    async fn send(
        &self,
        session: &Session,
        item: &Item,
        body: &Value,
        (field, guard): (&str, &str),
    ) -> Result<Value> {
        let mut body = body.clone();
        body["metadata"][field] = guard.into();
        let mut patch = Patch::apply(body, &self.owner.manager)
            .force(true)
            .dry_run(self.dry_run)
            .form(self.answer_form(item));
        loop {
            match session.patch(&item.object, &patch).await {
                Err(error) if super::nulls::drop_refused(&mut patch.body, &error) => {}
                result => return result,
            }
        }
    }

    /// Only an object that will be waited for is worth having back in full.
    fn answer_form(&self, item: &Item) -> Form {
        let is_awaited =
            has_readiness(&item.object) && !item.object.is_definition() && !self.dry_run;
        if is_awaited {
            Form::Whole
        } else {
            Form::Metadata
        }
    }

    fn sent(&self, item: &Item, action: Action, live: Value, is_covered: bool) -> Written {
        let mut entry = Entry {
            digest: item.digest.clone(),
            ..item.entry()
        };
        entry.observe(&live, &self.owner, &self.rules, is_covered);
        Written {
            action,
            entry,
            live: Some(live),
            form: self.answer_form(item),
            was_sent: true,
        }
    }

    pub(super) fn not_sent(
        &self,
        item: &Item,
        action: Action,
        live: &Value,
        form: Form,
    ) -> Written {
        let mut entry = item.previous.clone().unwrap_or_else(|| item.entry());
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

/// Whether a write's guard failed.
fn is_stale(error: &Error) -> bool {
    error.is_conflict()
        || error.is_already_exists()
        || error.status().is_some_and(|status| {
            status
                .causes
                .iter()
                .any(|cause| cause.field == "metadata.uid")
        })
}
