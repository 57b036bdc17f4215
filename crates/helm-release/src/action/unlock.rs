//! Waits for another operation to end, and closes what a dead one left.

use std::time::Duration;

use futures::StreamExt;
use jiff::SignedDuration;
use kube_ops::Session;

use crate::operation::Operation;
use crate::storage::{Head, History, Lock, Status, Store};
use crate::{Error, Memo};

impl Operation<'_> {
    /// The history, once no operation holds the release.
    pub(super) async fn unlocked_history(&self, memo: Option<&Memo>) -> Result<History, Error> {
        let session = self.session();
        loop {
            let history = self.history(memo).await?;
            let Some(last) = history.last() else {
                return Ok(history);
            };
            let Head {
                revision, status, ..
            } = last.head;
            match Lock::of(&last.head, session.now().await?) {
                Lock::Free => return Ok(history),
                Lock::Foreign { age } => return Err(self.foreign_lock(&last.head, age, &history)),
                Lock::Live { expires_in } => match self.outlast(&session, expires_in).await {
                    Err(error) if error.is_timeout() => {
                        return Err(Error::Busy { revision, status });
                    }
                    other => other?,
                },
                Lock::Abandoned => {
                    if self
                        .store
                        .close(
                            &self.session(),
                            last,
                            Status::Failed,
                            "Interrupted, and closed by a later run",
                        )
                        .await?
                    {
                        self.warn(format!("Revision {revision} was left {status} by a run that has died. It is now marked failed."));
                    }
                }
            }
        }
    }

    pub(super) fn foreign_lock(
        &self,
        head: &Head,
        age: SignedDuration,
        history: &History,
    ) -> Error {
        let Head {
            revision, status, ..
        } = *head;
        // Only a rollback also removes the objects that the dead run added.
        let remedy = match history.serving() {
            Some(serving) => self.store.rollback_command(serving.head.revision),
            None => self.store.removal_command(revision),
        };
        Error::ForeignLock {
            revision,
            status,
            age,
            remedy,
        }
    }

    /// Watches the records until the lock is given up or its heartbeat runs out.
    async fn outlast(
        &self,
        session: &Session,
        mut expires_in: Duration,
    ) -> Result<(), kube_ops::Error> {
        tracing::info!(release = self.id(), "waiting for another operation");
        let mut records = session.follow(self.store.query());
        while let Ok(Some(listed)) = tokio::time::timeout(expires_in, records.next()).await {
            let now = session.now().await?;
            match Store::heads_among(&listed?)
                .last()
                .map(|last| Lock::of(last, now))
            {
                Some(Lock::Live {
                    expires_in: renewed,
                }) => expires_in = renewed,
                _ => break,
            }
        }
        Ok(())
    }
}
