//! Work that is done once, however many callers ask for it at the same time.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::OnceCell;

use crate::Error;

type Slot<V> = Arc<OnceCell<Result<V, Error>>>;

pub(crate) struct Memo<K, V>(Mutex<HashMap<K, Slot<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    /// A failure is shared by those who waited for it, and then forgotten. When the caller doing
    /// the work is dropped, one of the others takes over.
    pub(crate) async fn get(
        &self,
        key: K,
        work: impl Future<Output = Result<V, Error>>,
    ) -> Result<V, Error> {
        let slot = self.slots().entry(key.clone()).or_default().clone();
        let outcome = slot.get_or_init(|| work).await.clone();
        if outcome.is_err() {
            self.forget_if(&key, Result::is_err);
        }
        outcome
    }

    pub(crate) fn peek(&self, key: &K) -> Option<V> {
        self.slots().get(key)?.get()?.clone().ok()
    }

    pub(crate) fn forget_if(&self, key: &K, stale: impl FnOnce(&Result<V, Error>) -> bool) {
        let mut slots = self.slots();
        if slots
            .get(key)
            .and_then(|slot| slot.get())
            .is_some_and(stale)
        {
            slots.remove(key);
        }
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<K, Slot<V>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures::poll;

    use super::*;

    #[tokio::test]
    async fn a_failure_is_shared_with_waiters_and_then_forgotten() {
        let memo = Memo::default();
        let failing = async {
            tokio::task::yield_now().await;
            Err(Error::Interrupted(String::new()))
        };
        let (first, waiter) = tokio::join!(memo.get("key", failing), memo.get("key", ready(Ok(1))));
        assert!(first.is_err() && waiter.is_err());
        assert_eq!(memo.get("key", ready(Ok(2))).await.unwrap(), 2);
        assert_eq!(memo.get("key", ready(Ok(3))).await.unwrap(), 2);
    }

    #[tokio::test]
    async fn a_waiter_takes_over_from_a_cancelled_caller() {
        let memo = Memo::default();
        let mut cancelled = Box::pin(memo.get("key", pending()));
        let mut waiter = Box::pin(memo.get("key", ready(Ok(1))));
        assert!(poll!(&mut cancelled).is_pending());
        assert!(poll!(&mut waiter).is_pending());
        drop(cancelled);
        assert_eq!(waiter.await.unwrap(), 1);
    }
}
