//! The lock on a release: the record of its next revision, kept alive by a heartbeat.
//!
//! Creating that record is Helm's own lock. The heartbeat lets others tell a live operation from a dead one, and since
//! the holder stops well before they may act, two operations never write at once.

use std::time::Duration;

use kube_ops::Session;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use super::head::{HEARTBEAT, HOLDER};
use super::store::written;
use super::{Head, Payload, Record, Status, Store, Strings};
use crate::Error;

const RENEW_EVERY: Duration = Duration::from_secs(5);
const STOP_AFTER: Duration = Duration::from_secs(20);
/// After a cancellation, taking the lock and giving it up may go on for this long: under two seconds together.
const TAKING_GRACE: Duration = Duration::from_millis(500);
const ENDING_GRACE: Duration = Duration::from_millis(1300);

#[derive(Clone)]
pub(crate) struct Lease {
    store: Store,
    /// Deaf to `cancel`: a write that is dropped halfway would leave the lock behind.
    session: Session,
    cancel: CancellationToken,
    patience: Duration,
    holder: String,
    head: Head,
    /// When the last successful heartbeat was sent.
    renewed: Instant,
}

enum Write<'a> {
    Annotations(Value),
    Record(&'a Record),
}

impl Lease {
    /// Creates `record`. `None` if another operation has created that revision first.
    pub(crate) async fn take(
        store: &Store,
        session: &Session,
        cancel: &CancellationToken,
        record: &Record,
        mut labels: Strings,
        mut annotations: Strings,
    ) -> Result<Option<Self>, Error> {
        let payload = cancel
            .run_until_cancelled(Payload::of_new(record))
            .await
            .ok_or_else(Error::cancelled)??;
        let patience = session.remaining();
        let session = session.detached(patience);
        let holder = Uuid::new_v4().to_string();
        let renewed = Instant::now();
        let now = session.now().await?;
        labels.insert("createdAt".to_owned(), now.as_second().to_string());
        annotations.extend([
            (HOLDER.to_owned(), holder.clone()),
            (HEARTBEAT.to_owned(), now.to_string()),
        ]);
        let object = store.object(record, payload, &labels, &annotations);

        let created = with_grace(cancel, TAKING_GRACE, async {
            match session.create_quietly(&object).await {
                Ok(answer) => written(&answer).map(Some),
                // A request that was retried meets its own first attempt.
                Err(error) if error.is_already_exists() => Ok(store
                    .head(&session, record.version)
                    .await?
                    .filter(|head| head.holder() == Some(&holder))),
                Err(error) => Err(error.into()),
            }
        });
        let Some(head) = created.await? else {
            return Ok(None);
        };
        let mut lease = Self {
            store: store.clone(),
            session,
            cancel: cancel.clone(),
            patience,
            holder,
            head,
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
        let mut twin = self.clone();
        twin.session = self.session.urgent();
        let done = CancellationToken::new();
        let stop = done.clone();
        let mut beating = AbortOnDropHandle::new(tokio::spawn(async move {
            stop.run_until_cancelled(twin.beat()).await;
            (twin.head, twin.renewed)
        }));
        let result = tokio::select! {
            biased;
            _ = &mut beating => return Err(self.lost()),
            result = work => result,
        };
        done.cancel();
        (self.head, self.renewed) = beating.await?;
        result
    }

    /// Returns when the lock is lost.
    async fn beat(&mut self) {
        loop {
            sleep_until(self.renewed + RENEW_EVERY).await;
            let deadline = self.renewed + STOP_AFTER;
            match timeout_at(deadline, self.renew()).await {
                Ok(Ok(())) => {}
                Ok(Err(Error::LockLost { .. })) | Err(_) => return,
                Ok(Err(error)) => {
                    tracing::warn!(%error, "the heartbeat was not renewed");
                    if timeout_at(deadline, sleep(Duration::from_secs(1)))
                        .await
                        .is_err()
                    {
                        return;
                    }
                }
            }
        }
    }

    async fn renew(&mut self) -> Result<(), Error> {
        let sent = Instant::now();
        let now = self.session.now().await?;
        self.write(Write::Annotations(json!({HEARTBEAT: now})))
            .await?;
        self.renewed = sent;
        Ok(())
    }

    /// Leaves a note for whoever resumes this operation.
    pub(crate) async fn annotate(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let cancel = self.cancel.clone();
        with_grace(
            &cancel,
            TAKING_GRACE,
            self.write(Write::Annotations(json!({key: value}))),
        )
        .await
    }

    /// Gives up the lock by storing the revision's last state.
    pub(crate) async fn finish(self, record: &Record) -> Result<Head, Error> {
        self.end(Write::Record(record)).await
    }

    /// Gives up the lock of an uninstall that has to be resumed.
    pub(crate) async fn suspend(self) -> Result<Head, Error> {
        self.end(Write::Annotations(json!({HEARTBEAT: null}))).await
    }

    /// Gives up the lock by deleting its record.
    pub(crate) async fn discard(self) -> Result<(), Error> {
        let session = self.session.detached(self.patience);
        with_grace(
            &self.cancel,
            ENDING_GRACE,
            self.store.delete(&session, [self.head.revision]),
        )
        .await
    }

    async fn end(mut self, write: Write<'_>) -> Result<Head, Error> {
        let cancel = self.cancel.clone();
        with_grace(&cancel, ENDING_GRACE, self.write(write)).await?;
        Ok(self.head)
    }

    async fn write(&mut self, write: Write<'_>) -> Result<(), Error> {
        let session = self.session.detached(self.patience);
        let holder = Strings::from([(HOLDER.to_owned(), self.holder.clone())]);
        loop {
            let attempt = match &write {
                Write::Annotations(annotations) => {
                    self.store.annotate(&session, &self.head, annotations).await
                }
                Write::Record(record) => {
                    self.store
                        .replace(&session, &self.head, record, &holder)
                        .await
                }
            };
            let current = match attempt {
                Ok(head) => {
                    self.head = head;
                    return Ok(());
                }
                // Our own earlier write may have landed unanswered.
                Err(error) if error.cluster_is(kube_ops::Error::is_conflict) => {
                    self.store.head(&session, self.head.revision).await?
                }
                Err(error) if error.cluster_is(kube_ops::Error::is_not_found) => None,
                Err(error) => return Err(error),
            };
            match current {
                Some(head) if head.holder() == Some(&self.holder) => self.head = head,
                // Uninstalling a chart that holds its own namespace takes the records along.
                None if self.head.status == Status::Uninstalling => return Ok(()),
                _ => return Err(self.lost()),
            }
        }
    }

    fn lost(&self) -> Error {
        Error::LockLost {
            revision: self.head.revision,
        }
    }
}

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
