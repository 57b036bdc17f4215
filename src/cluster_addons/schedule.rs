//! Running one task for each add-on, as many at once as their order allows.

use std::collections::BTreeMap;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

/// Starts each task as soon as all those that it `waits_for` have succeeded. Whatever waits for a
/// failed one is never started, and has no outcome; the others run to their end.
pub(super) async fn in_order<K: Copy + Ord, T, E, F: Future<Output = Result<T, E>>>(
    mut waiting: BTreeMap<K, F>,
    waits_for: impl Fn(K, K) -> bool,
) -> BTreeMap<K, Result<T, E>> {
    let all: Vec<K> = waiting.keys().copied().collect();
    let mut outcomes = BTreeMap::new();
    let mut running = FuturesUnordered::new();
    loop {
        let succeeded = |key: &K| matches!(outcomes.get(key), Some(Ok(_)));
        let is_free = |key: K| {
            all.iter()
                .all(|other| !waits_for(key, *other) || succeeded(other))
        };
        let free = waiting.extract_if(.., |key, _| is_free(*key));
        running.extend(free.map(|(key, task)| keyed(key, task)));
        let Some((key, outcome)) = running.next().await else {
            return outcomes;
        };
        outcomes.insert(key, outcome);
    }
}

async fn keyed<K, F: Future>(key: K, task: F) -> (K, F::Output) {
    (key, task.await)
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[tokio::test]
    async fn a_task_waits_for_its_own_needs_only_and_a_failure_stops_only_its_followers() {
        let needs = [('c', 'a'), ('d', 'c'), ('e', 'b'), ('f', 'e')];
        let events = RefCell::new(String::new());
        let task = async |key: char| {
            events.borrow_mut().push(key);
            for _ in 0..if key == 'b' { 20 } else { 1 } {
                tokio::task::yield_now().await;
            }
            events.borrow_mut().push(key.to_ascii_uppercase());
            if key == 'b' { Err(()) } else { Ok(()) }
        };

        let tasks = ('a'..='f').map(|key| (key, task(key))).collect();
        let outcomes = in_order(tasks, |key, other| needs.contains(&(key, other))).await;

        assert_eq!(*events.borrow(), "abAcCdDB");
        assert_eq!(outcomes.into_keys().collect::<String>(), "abcd");
    }
}
