//! What one call has read and rendered, for the next. Terraform plans each resource again just before it applies it.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kube_ops::Object;

use crate::render::Render;
use crate::storage::History;

/// A history that one call has read serves the next for no longer than a large chart takes to render and try out.
pub(crate) const HISTORY_LIFE: Duration = Duration::from_secs(3);
/// How long a plan's render waits for its apply, which among add-ons may wait for others.
pub(crate) const RENDER_LIFE: Duration = Duration::from_mins(30);
const MOST_ITEMS: usize = 24;
const MOST_BYTES: usize = 8 << 20;

/// To be shared by the calls on one cluster.
#[derive(Default)]
pub struct Recent {
    /// By release. A revision made since then is found when the lock is taken.
    pub(crate) histories: Shelf<History>,
    /// The releases whose dry run met no one else's object.
    pub(crate) cleared: Shelf<()>,
    /// By the digest of all that went into them.
    pub(crate) renders: Shelf<Render>,
    pub(crate) crds: Shelf<Vec<Object>>,
}

/// The latest few items, each of which is taken only once.
pub(crate) struct Shelf<T>(Mutex<VecDeque<Item<T>>>);

struct Item<T> {
    key: String,
    value: T,
    bytes: usize,
    expires: Instant,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Shelf<T> {
    /// `bytes` is the size of the text that `value` was read from.
    pub(crate) fn put(&self, key: String, value: T, bytes: usize, life: Duration) {
        let mut items = self.unexpired();
        items.push_front(Item {
            key,
            value,
            bytes,
            expires: Instant::now() + life,
        });
        items.truncate(MOST_ITEMS);
        while items.iter().map(|item| item.bytes).sum::<usize>() > MOST_BYTES {
            items.pop_back();
        }
    }

    pub(crate) fn take(&self, key: &str) -> Option<T> {
        let mut items = self.unexpired();
        let index = items.iter().position(|item| item.key == key)?;
        items.remove(index).map(|item| item.value)
    }

    fn unexpired(&self) -> MutexGuard<'_, VecDeque<Item<T>>> {
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        items.retain(|item| item.expires > now);
        items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_hours(1);

    #[test]
    fn an_item_is_taken_once_and_only_while_it_lives() {
        let shelf = Shelf::default();
        shelf.put("fresh".into(), 1, 0, LONG);
        shelf.put("stale".into(), 2, 0, Duration::ZERO);
        let taken = ["fresh", "fresh", "stale"].map(|key| shelf.take(key));
        assert_eq!(taken, [Some(1), None, None]);
    }

    #[test]
    fn the_oldest_items_make_room() {
        let shelf = Shelf::default();
        for key in ["old", "new"] {
            shelf.put(key.into(), key, MOST_BYTES, LONG);
        }
        assert_eq!((shelf.take("old"), shelf.take("new")), (None, Some("new")));
    }
}
