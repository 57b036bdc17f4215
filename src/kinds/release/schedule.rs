//! Runs one task for each release, as many at once as their order allows.

use std::collections::BTreeMap;

use tokio::task::JoinSet;

/// Starts each task as soon as all those that it `waits_for` have succeeded. Whatever waits for a
/// failed one is never started, and has no outcome; the others run to their end.
///
/// They are spawned, so that one release's computing does not hold up another's heartbeat.
pub(super) async fn in_order<K, T, E, F>(
    mut waiting: BTreeMap<K, F>,
    waits_for: impl Fn(K, K) -> bool,
) -> BTreeMap<K, Result<T, E>>
where
    K: Copy + Ord + Send + 'static,
    T: Send + 'static,
    E: Send + 'static,
    F: Future<Output = Result<T, E>> + Send + 'static,
{
    let all: Vec<K> = waiting.keys().copied().collect();
    let mut outcomes = BTreeMap::new();
    let mut running = JoinSet::new();
    loop {
        let succeeded = |key: &K| matches!(outcomes.get(key), Some(Ok(_)));
        let is_free = |key: K| {
            all.iter()
                .all(|other| !waits_for(key, *other) || succeeded(other))
        };
        for (key, task) in waiting.extract_if(.., |key, _| is_free(*key)) {
            running.spawn(async move { (key, task.await) });
        }
        match running.join_next().await {
            Some(Ok((key, outcome))) => outcomes.insert(key, outcome),
            Some(Err(error)) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            Some(Err(_)) | None => return outcomes,
        };
    }
}

pub(super) async fn at_once<K, T, F>(tasks: BTreeMap<K, F>) -> BTreeMap<K, anyhow::Result<T>>
where
    K: Copy + Ord + Send + 'static,
    T: Send + 'static,
    F: Future<Output = anyhow::Result<T>> + Send + 'static,
{
    in_order(tasks, |_, _| false).await
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use super::*;

    #[tokio::test]
    async fn a_task_waits_for_its_own_needs_only_and_a_failure_stops_only_its_followers() {
        let needs = [('c', 'a'), ('d', 'c'), ('e', 'b'), ('f', 'e')];
        let events = Arc::<Mutex<String>>::default();
        let task = |key: char, events: Arc<Mutex<String>>| async move {
            events.lock().unwrap().push(key);
            while key == 'b' && !events.lock().unwrap().contains('D') {
                tokio::task::yield_now().await;
            }
            tokio::task::yield_now().await;
            events.lock().unwrap().push(key.to_ascii_uppercase());
            if key == 'b' { Err(()) } else { Ok(()) }
        };

        let tasks = ('a'..='f')
            .map(|key| (key, task(key, events.clone())))
            .collect();
        let outcomes = in_order(tasks, |key, other| needs.contains(&(key, other))).await;

        assert_eq!(*events.lock().unwrap(), "abAcCdDB");
        assert_eq!(outcomes.into_keys().collect::<String>(), "abcd");
    }
}
