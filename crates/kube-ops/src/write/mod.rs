//! Sends one object to the API server.
//!
//! Every write is first tried as a server-side apply. Kubernetes accepts more through create and update than through
//! apply, so an object that the apply refuses for its form, or for what others left on it, is sent that way instead.

mod merge;
mod merge_managers;
mod refusal;
mod server_side;
mod update;

use std::time::Duration;

use kube_client::{Backoff, LiveObject, ObjectRef, Result, Session, WriteOptions};
use serde_json::Value;

use merge_managers::{has_predecessors, merge_managers};
pub(crate) use refusal::{immutable_fields, is_stale};
pub(crate) use server_side::{Guard, server_side_apply};

use crate::set::{Owner, Rules};

/// A server goes on with a CRD's old schema for a moment after it has changed, and would call a new field unknown.
const SCHEMA_DELAY: Duration = Duration::from_secs(3);

/// Creates the object, and fails with a conflict if there is one of that name.
pub(crate) async fn create(
    session: &Session,
    body: &Value,
    options: WriteOptions<'_>,
) -> Result<LiveObject> {
    match apply(session, body, Guard::Absent, options).await {
        Err(error) if refusal::is_for_its_form(&error, options) => {
            session.create(body, options).await
        }
        result => result,
    }
}

/// Writes `body` over `live`, and removes the fields that `owner` holds and `body` lacks.
///
/// With `same_version` the write fails if the object has changed at all, and otherwise only if it was replaced.
pub(crate) async fn overwrite(
    session: &Session,
    body: &Value,
    live: &LiveObject,
    owner: &Owner,
    rules: &Rules,
    same_version: bool,
    options: WriteOptions<'_>,
) -> Result<LiveObject> {
    let merged = if options.dry_run {
        // Only an update can try, without merging the managers, what removing a predecessor's fields does.
        if has_predecessors(live, owner) {
            match update::update(session, body, live, owner, rules, options).await {
                Err(error) if error.is_forbidden() => {}
                tried => return tried,
            }
        }
        None
    } else {
        merge_managers(session, live, owner).await?
    };
    let live = merged.as_ref().unwrap_or(live);
    let guard = if same_version {
        Guard::Version(live.resource_version())
    } else {
        Guard::Uid(live.uid())
    };
    match apply(session, body, guard, options).await {
        Err(error)
            if refusal::is_for_its_form(&error, options)
                || refusal::may_be_for_leftovers(&error) =>
        {
            update::update(session, body, live, owner, rules, options).await
        }
        result => result,
    }
}

async fn apply(
    session: &Session,
    body: &Value,
    guard: Guard<'_>,
    options: WriteOptions<'_>,
) -> Result<LiveObject> {
    let may_have_new_schema = !options.dry_run && !ObjectRef::of(body).is_built_in();
    let (waiting, mut backoff) = (
        session.with_timeout(SCHEMA_DELAY.min(session.remaining())),
        Backoff::default(),
    );
    loop {
        match server_side_apply(session, body, guard, options).await {
            Err(error)
                if may_have_new_schema
                    && refusal::is_for_unknown_field(&error)
                    && backoff.pause(&waiting).await? => {}
            result => return result,
        }
    }
}
