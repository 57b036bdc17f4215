//! Keeps what a plan rendered for its apply. Terraform plans each resource again just before it applies it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use helm_chart::Consulted;
use kube_client::Version;
use kube_ops::Object;

use crate::manifest::Manifest;
use crate::storage::{Decoder, StoredHook};

const MAX_ENTRIES: usize = 24;
const MAX_BYTES: usize = 8 << 20;

/// The calls on one cluster should share this. Each key stands for all the inputs, so no entry needs to expire.
#[derive(Default)]
pub struct RenderCache {
    pub(crate) renders: BoundedCache<Render>,
    pub(crate) crds: BoundedCache<Vec<Object>>,
    pub(crate) decoder: Decoder,
}

/// The output of a chart's templates.
#[derive(Clone)]
pub(crate) struct Render {
    pub text: Arc<String>,
    pub manifest: Manifest,
    pub hooks: Vec<StoredHook>,
    pub notes: String,
    /// Whether a second render would give other passwords, keys or times.
    pub is_random: bool,
    pub consulted: Consulted,
    pub asked_api_versions: BTreeSet<String>,
    pub capabilities: Capabilities,
}

/// The parts of `.Capabilities` that a render used. The render is valid only while they stay the same.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Capabilities {
    pub version: Option<Version>,
    pub api_versions: Option<BTreeSet<String>>,
}

/// The latest few values, each with its key and the size of the text that it was parsed from.
pub(crate) struct BoundedCache<T>(Mutex<VecDeque<(String, T, usize)>>);

impl<T> Default for BoundedCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> BoundedCache<T> {
    pub(crate) fn put(&self, key: String, value: T, bytes: usize) {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.push_front((key, value, bytes));
        entries.truncate(MAX_ENTRIES);
        while entries.iter().map(|(_, _, bytes)| bytes).sum::<usize>() > MAX_BYTES {
            entries.pop_back();
        }
    }

    pub(crate) fn take(&self, key: &str) -> Option<T> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = entries.iter().position(|(found, ..)| found == key)?;
        entries.remove(index).map(|(_, value, _)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_taken_once() {
        let cache = BoundedCache::default();
        cache.put("key".into(), 1, 0);
        let taken = ["other", "key", "key"].map(|key| cache.take(key));
        assert_eq!(taken, [None, Some(1), None]);
    }

    #[test]
    fn the_oldest_values_make_room() {
        let cache = BoundedCache::default();
        for key in ["old", "new"] {
            cache.put(key.into(), key, MAX_BYTES);
        }
        assert_eq!((cache.take("old"), cache.take("new")), (None, Some("new")));
    }
}
