//! The lock on a release, which is the record of its next revision.
//!
//! Helm also locks a release by creating that record. We add a heartbeat, so that others can tell a live operation from
//! a dead one. A holder that cannot renew it stops well before others may act, so two operations never write at once.

use std::time::Duration;

use kube_client::{Backoff, Session, WriteOptions};
use kube_ops::Reason;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use super::meta::{HEARTBEAT, HOLDER};
use super::store::meta_of_written;
use super::{Payload, Record, RecordMeta, Store, StringMap};
use crate::error::Error;
use crate::status::Status;

const RENEW_EVERY: Duration = Duration::from_secs(5);
const STOP_AFTER: Duration = Duration::from_secs(20);
/// After a cancellation, taking and releasing the lock get this much time, which adds up to under two seconds.
const TAKING_GRACE: Duration = Duration::from_millis(500);
const ENDING_GRACE: Duration = Duration::from_millis(1300);

#[derive(Clone)]
pub(crate) struct Lease {
    store: Store,
    /// This session ignores `cancel`, because a write that is dropped halfway would leave the lock behind.
    session: Session,
    cancel: CancellationToken,
    timeout: Duration,
    holder: String,
    meta: RecordMeta,
    /// When the last successful heartbeat was sent.
    renewed: Instant,
}

enum Write<'a> {
    Annotations(Value),
    /// The record, and labels to add to it.
    Record(&'a Record, &'a StringMap),
}

impl Lease {
    /// Creates `record`. Returns `None` if another operation has created that revision first.
    pub(crate) async fn take(
        store: &Store,
        session: &Session,
        cancel: &CancellationToken,
        record: &Record,
        labels: &StringMap,
        annotation: Option<(&str, &str)>,
    ) -> Result<Option<Self>, Error> {
        let payload = cancel.run_until_cancelled(Payload::of_new(record)).await;
        let payload = payload.ok_or_else(Error::cancelled)??;
        let timeout = session.remaining();
        let session = session.detached(timeout);
        let holder = Uuid::new_v4().to_string();
        let renewed = Instant::now();
        let now = session.now().await?;
        let mut object = store.object(record, payload, labels);
        object["metadata"]["labels"]["createdAt"] = now.as_second().to_string().into();
        object["metadata"]["annotations"] = json!({HOLDER: holder, HEARTBEAT: now});
        if let Some((key, value)) = annotation {
            object["metadata"]["annotations"][key] = value.into();
        }

        let created = with_grace(cancel, TAKING_GRACE, async {
            match session.create(&object, WriteOptions::metadata_only()).await {
                Ok(answer) => meta_of_written(&answer).map(Some),
                // A retried request may find the record that its own first attempt created.
                Err(error) if error.is_already_exists() => Ok(store
                    .meta(&session, record.version)
                    .await?
                    .filter(|meta| meta.holder() == Some(&holder))),
                Err(error) => Err(error.into()),
            }
        });
        let Some(meta) = created.await? else {
            return Ok(None);
        };
        let mut lease = Self {
            store: store.clone(),
            session,
            cancel: cancel.clone(),
            timeout,
            holder,
            meta,
            renewed,
        };
        if renewed.elapsed() > RENEW_EVERY {
            with_grace(cancel, TAKING_GRACE, lease.renew()).await?;
        }
        Ok(Some(lease))
    }

    /// Runs `work` for as long as the lock is certainly ours.
    pub(crate) async fn hold<T>(
        &mut self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        // The heartbeat has its own task and connection, so that no amount of work can hold it up.
        let mut heartbeat = self.clone();
        heartbeat.session = self.session.urgent();
        let done = CancellationToken::new();
        let stop = done.clone();
        let mut beating = AbortOnDropHandle::new(tokio::spawn(async move {
            stop.run_until_cancelled(heartbeat.beat()).await;
            (heartbeat.meta, heartbeat.renewed)
        }));
        let result = tokio::select! {
            biased;
            _ = &mut beating => return Err(self.lost()),
            result = work => result,
        };
        done.cancel();
        (self.meta, self.renewed) = beating.await?;
        result
    }

    /// Renews the heartbeat at intervals, and returns only when the lock is lost.
    async fn beat(&mut self) {
        loop {
            sleep_until(self.renewed + RENEW_EVERY).await;
            let deadline = self.renewed + STOP_AFTER;
            let (session, mut backoff) = (self.session.detached(STOP_AFTER), Backoff::default());
            let renewal = async {
                while let Err(error) = self.renew().await {
                    tracing::warn!(%error, "the heartbeat was not renewed");
                    if error.is_lock_lost() || !backoff.pause(&session).await.unwrap_or(false) {
                        return false;
                    }
                }
                true
            };
            if timeout_at(deadline, renewal).await != Ok(true) {
                return;
            }
        }
    }

    async fn renew(&mut self) -> Result<(), Error> {
        let sent = Instant::now();
        let heartbeat = json!({HEARTBEAT: self.session.now().await?});
        self.write(Write::Annotations(heartbeat)).await?;
        self.renewed = sent;
        Ok(())
    }

    /// Leaves a note for whoever resumes this operation.
    pub(crate) async fn annotate(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let cancel = self.cancel.clone();
        let write = self.write(Write::Annotations(json!({key: value})));
        with_grace(&cancel, TAKING_GRACE, write).await
    }

    /// Releases the lock by storing the revision's final status, and adding `labels`.
    pub(crate) async fn finish(
        self,
        record: &Record,
        labels: &StringMap,
    ) -> Result<RecordMeta, Error> {
        self.end(Write::Record(record, labels)).await
    }

    /// Releases the lock of an uninstall that has to be resumed.
    pub(crate) async fn suspend(self) -> Result<RecordMeta, Error> {
        self.end(Write::Annotations(json!({HEARTBEAT: null}))).await
    }

    /// Releases the lock by deleting its record.
    pub(crate) async fn discard(self) -> Result<(), Error> {
        let session = self.session.detached(self.timeout);
        let record = [self.meta];
        let deletion = self.store.delete(&session, &record, Reason::Undo);
        with_grace(&self.cancel, ENDING_GRACE, deletion).await
    }

    async fn end(mut self, write: Write<'_>) -> Result<RecordMeta, Error> {
        let cancel = self.cancel.clone();
        with_grace(&cancel, ENDING_GRACE, self.write(write)).await?;
        Ok(self.meta)
    }

    async fn write(&mut self, write: Write<'_>) -> Result<(), Error> {
        let session = self.session.detached(self.timeout);
        let (store, holder) = (&self.store, Some(self.holder.as_str()));
        loop {
            let attempt = match &write {
                Write::Annotations(changes) => {
                    let version = &self.meta.resource_version;
                    let patch = json!({"resourceVersion": version, "annotations": changes});
                    store.patch(&session, self.meta.revision, patch).await
                }
                Write::Record(record, labels) => {
                    self.meta.labels.extend(StringMap::clone(labels));
                    store.replace(&session, &self.meta, record, holder).await
                }
            };
            let current = match attempt {
                Ok(meta) => {
                    self.meta = meta;
                    return Ok(());
                }
                // An earlier write of ours may have succeeded although it got no answer.
                Err(error) if error.cluster_is(kube_client::Error::is_conflict) => {
                    store.meta(&session, self.meta.revision).await?
                }
                Err(error) if error.cluster_is(kube_client::Error::is_not_found) => None,
                Err(error) => return Err(error),
            };
            match current {
                Some(meta) if meta.holder() == Some(&self.holder) => self.meta = meta,
                // Uninstalling a chart that contains its own namespace deletes the records too.
                None if self.meta.status == Status::Uninstalling => return Ok(()),
                _ => return Err(self.lost()),
            }
        }
    }

    fn lost(&self) -> Error {
        Error::LockLost {
            revision: self.meta.revision,
        }
    }
}

/// Runs `work`, and gives up only when `grace` has passed after a cancellation.
async fn with_grace<T>(
    cancel: &CancellationToken,
    grace: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::select! {
        result = work => result,
        () = async { cancel.cancelled().await; sleep(grace).await } => Err(Error::cancelled()),
    }
}
