//! Waits for another operation to end, clears the lock of one that has died, and takes the lock.

use std::time::Duration;

use futures::StreamExt;
use jiff::SignedDuration;
use kube_client::Session;

use crate::assess::not_ours;
use crate::context::Context;
use crate::error::Error;
use crate::history::{list_records, read_history};
use crate::status::Status;
use crate::storage::{History, INTERRUPTED, Lease, LockState, Record, RecordMeta, StringMap};

/// Returns the history once no operation holds the release.
pub(super) async fn unlocked_history(cx: &Context<'_>) -> Result<History, Error> {
    let session = cx.session();
    loop {
        let history = read_history(cx).await?;
        let Some(last) = history.last() else {
            return Ok(history);
        };
        let (revision, status) = (last.meta.revision, last.meta.status);
        match LockState::of(&last.meta, session.now().await?) {
            LockState::Free => return Ok(history),
            LockState::Foreign { age } => return Err(foreign_lock(cx, &history, &last.meta, age)),
            LockState::Held { expires_in } => match await_unlock(cx, &session, expires_in).await {
                Err(error) if error.is_timeout() => return Err(Error::Busy { revision, status }),
                ended => ended?,
            },
            LockState::Abandoned => {
                let mut failed = last.clone();
                failed.record.set_status(Status::Failed, INTERRUPTED);
                if cx.store.close(&cx.session(), &failed).await? {
                    cx.warn(format!("Revision {revision} was left {status} by a run that has died. It is now marked failed."));
                }
            }
        }
    }
}

/// Fails if another create is at work on the release or has finished it. A dead operation's lock is waited out.
pub(crate) async fn check_vacant(cx: &Context<'_>) -> Result<(), Error> {
    if cx.options.upgrade_install {
        return Ok(());
    }
    let before = list_records(cx).await?;
    let Some(found) = before.last() else {
        return Ok(());
    };
    let history = unlocked_history(cx).await?;
    match history.last() {
        Some(last) if history.is_unfinished_create() => {
            // Only a live operation turns a pending revision into a deployed one.
            if found.status.is_pending() && last.meta.status == Status::Deployed {
                return Err(Error::Busy {
                    revision: found.revision,
                    status: found.status,
                });
            }
            Ok(())
        }
        Some(last) => Err(not_ours(cx, last)),
        None => Ok(()),
    }
}

pub(crate) fn foreign_lock(
    cx: &Context<'_>,
    history: &History,
    pending: &RecordMeta,
    age: SignedDuration,
) -> Error {
    // A rollback is the better remedy, since it also deletes the objects that the dead run added.
    let remedy = match history.serving() {
        Some(good) => cx.store.helm_command("rollback", Some(good.meta.revision)),
        None => cx.store.removal_command(pending.revision),
    };
    Error::ForeignLock {
        revision: pending.revision,
        status: pending.status,
        age,
        remedy,
    }
}

/// Watches the records until the lock is released or its heartbeat expires.
async fn await_unlock(
    cx: &Context<'_>,
    session: &Session,
    mut remaining: Duration,
) -> kube_client::Result<()> {
    tracing::info!(release = cx.store.id(), "waiting for another operation");
    let mut watch = session.watch(cx.store.query());
    while let Ok(Some(listed)) = tokio::time::timeout(remaining, watch.next()).await {
        let (records, now) = (RecordMeta::sorted(&listed?), session.now().await?);
        match records.last().map(|last| LockState::of(last, now)) {
            Some(LockState::Held { expires_in }) => remaining = expires_in,
            _ => break,
        }
    }
    Ok(())
}

/// Takes the lock by creating `record`. Returns `None` if another operation created that revision first.
pub(super) async fn lock(
    cx: &Context<'_>,
    record: &Record,
    labels: &StringMap,
    annotation: Option<(&str, &str)>,
) -> Result<Option<Lease>, Error> {
    let (session, revision) = (cx.session(), record.version);
    match Lease::take(
        cx.store,
        &session,
        &cx.call.cancel,
        record,
        labels,
        annotation,
    )
    .await
    {
        Err(error) if error.cluster_is(kube_client::Error::is_not_found) => {
            Err(Error::NoNamespace(cx.namespace().to_owned()))
        }
        Ok(None) => {
            // If the name is taken by an object that is not a record, trying again would never help.
            let records = list_records(cx).await?;
            let is_listed = records.iter().any(|meta| meta.revision == revision);
            if !is_listed && cx.store.exists(&session, revision).await? {
                return Err(cx.store.unreadable(revision, "it lacks a record's labels"));
            }
            Ok(None)
        }
        lease => lease,
    }
}
