//! State that concurrent requests share.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// How recent an answer must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// An earlier answer will do, unless a write through this client has outdated it.
    Cached,
    /// The server must have been asked after this call began.
    Current,
}

/// A value that is fetched by one caller at a time, and shared with every caller for whom it is fresh enough.
///
/// Fetches are numbered in the order in which they start, so that freshness needs no clock.
#[derive(Default)]
pub(crate) struct SharedFetch<T> {
    next_number: AtomicU64,
    oldest_valid: AtomicU64,
    latest: tokio::sync::Mutex<Option<(u64, T)>>,
}

impl<T: Clone> SharedFetch<T> {
    /// Runs `fetch` only if no earlier result is fresh enough. A failure is not shared.
    pub(crate) async fn get<E>(
        &self,
        freshness: Freshness,
        fetch: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let oldest_accepted = match freshness {
            Freshness::Cached => self.oldest_valid.load(SeqCst),
            Freshness::Current => self.next_number.load(SeqCst),
        };
        let mut latest = self.latest.lock().await;
        if let Some((number, value)) = &*latest
            && *number >= oldest_accepted
        {
            return Ok(value.clone());
        }
        // Callers that are joined with this one get to queue first, so that one fetch serves them all.
        tokio::task::yield_now().await;
        let number = self.next_number.fetch_add(1, SeqCst);
        Ok(latest.insert((number, fetch.await?)).1.clone())
    }

    /// Outdates every fetch that has started so far.
    pub(crate) fn invalidate(&self) {
        self.oldest_valid
            .fetch_max(self.next_number.load(SeqCst), SeqCst);
    }
}

/// Locks data that is valid at every step, so that a panic elsewhere cannot have corrupted it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stands in for `OnceLock::get_or_try_init`, which is not stable yet.
pub(crate) fn get_or_try_init<T, E>(
    cell: &OnceLock<T>,
    init: impl FnOnce() -> Result<T, E>,
) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => init().map(|value| cell.get_or_init(|| value)),
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    #[tokio::test]
    async fn concurrent_callers_share_a_fetch_and_later_ones_choose() {
        let (shared, count) = (SharedFetch::default(), AtomicU64::new(0));
        let get =
            |freshness| shared.get(freshness, async { Ok::<_, ()>(count.fetch_add(1, SeqCst)) });
        assert_eq!(join_all([Freshness::Current; 3].map(get)).await, [Ok(0); 3]);
        assert_eq!(get(Freshness::Cached).await, Ok(0));
        assert_eq!(get(Freshness::Current).await, Ok(1));
        shared.invalidate();
        assert_eq!(get(Freshness::Cached).await, Ok(2));
    }
}
