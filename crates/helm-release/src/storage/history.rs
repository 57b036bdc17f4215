//! A release's revisions, and what follows from their statuses.

use std::collections::BTreeMap;

use kube_ops::{Inventory, Object, ObjectIndex};

use super::{Record, RecordMeta};
use crate::manifest::Manifest;
use crate::status::Status;

/// The description of a revision whose operation died.
pub(crate) const INTERRUPTED: &str = "Interrupted, and closed by a later run";

/// A record that has been read in full.
#[derive(Clone)]
pub(crate) struct Revision {
    pub meta: RecordMeta,
    pub record: Record,
    pub manifest: Manifest,
}

#[derive(Clone, Default)]
pub(crate) struct History {
    /// Every revision, oldest first.
    pub records: Vec<RecordMeta>,
    /// The revisions whose objects may still exist, oldest first.
    pub active: Vec<Revision>,
}

impl Revision {
    pub(crate) fn is_listed_as(&self, meta: &RecordMeta) -> bool {
        self.meta.uid == meta.uid && self.meta.status == meta.status
    }

    pub(crate) fn was_left_unfinished_by_windlass(&self) -> bool {
        let is_ours = self.meta.holder().is_some() || self.record.info.description == INTERRUPTED;
        is_ours && !self.meta.status.has_succeeded()
    }
}

impl History {
    /// A successful revision prunes the objects of those before it, and a failed one does not.
    pub(crate) fn active_among(records: &[RecordMeta]) -> &[RecordMeta] {
        let mut newest_first = records.iter().enumerate().rev();
        let start = newest_first.find_map(|(index, meta)| match meta.status {
            Status::Deployed => Some(index),
            Status::Uninstalled => Some(index + 1),
            _ => None,
        });
        &records[start.unwrap_or(0)..]
    }

    /// Returns `None` if the release is not installed.
    pub(crate) fn last(&self) -> Option<&Revision> {
        self.active.last()
    }

    pub(crate) fn active_revision(&self, number: u32) -> Option<&Revision> {
        self.active.iter().find(|it| it.meta.revision == number)
    }

    pub(crate) fn next_revision(&self) -> u32 {
        let last = self.records.last();
        last.map_or(1, |meta| meta.revision.saturating_add(1))
    }

    /// The newest revision that succeeded, unless an uninstall has begun since.
    pub(crate) fn serving(&self) -> Option<&Revision> {
        let newest_with = |status| {
            let newest_first = self.active.iter().rev();
            newest_first
                .take_while(|revision| revision.meta.status != Status::Uninstalling)
                .find(|revision| revision.meta.status == status)
        };
        newest_with(Status::Deployed).or_else(|| newest_with(Status::Superseded))
    }

    /// Whether the release is the work of a create of Windlass's that never finished.
    pub(crate) fn is_unfinished_create(&self) -> bool {
        let was_installed =
            |meta: &RecordMeta| meta.status.has_succeeded() || meta.status == Status::Uninstalling;
        let mut installed = self
            .active
            .iter()
            .map(|revision| &revision.meta)
            .filter(|meta| was_installed(meta));
        let is_ours = self
            .last()
            .is_some_and(|last| last.record.recipe_mark().is_some());
        is_ours && installed.all(RecordMeta::is_unfinished)
    }

    /// Adds to `known` every object that an active revision may have left.
    pub(crate) fn inventory(&self, mut known: Inventory, namespace: &str) -> Inventory {
        let is_deployed = self.last().map(|last| last.meta.status) == Some(Status::Deployed);
        for revision in &self.active {
            if is_deployed {
                known.assume(&revision.manifest.objects(), namespace);
            } else {
                // An unfinished revision may have left an object missing, and someone else may have created it since.
                known.assume_if_marked(&revision.manifest.objects(), namespace);
            }
        }
        known
    }

    /// The objects that a rollout of `new` starts from, as far as the manifests tell.
    ///
    /// An unfinished revision may or may not have been applied. So if an object is the same as in the serving
    /// revision, it is compared with the later ones, and the preview misses no change.
    pub(crate) fn baseline(&self, new: &ObjectIndex, namespace: &str) -> ObjectIndex {
        let mut found: BTreeMap<_, Object> = BTreeMap::new();
        for revision in &self.active {
            for (reference, object) in revision.manifest.index(namespace).iter() {
                let wanted = new.get(reference);
                let counts = match found.get(&reference.key()) {
                    Some(earlier) => wanted == Some(earlier),
                    None => wanted.is_none() || revision.meta.status.has_succeeded(),
                };
                if counts {
                    found.insert(reference.key(), object.clone());
                }
            }
        }
        let objects: Vec<_> = found.into_values().collect();
        ObjectIndex::new(&objects, namespace)
    }

    /// The oldest revisions beyond `max_history`, counting the one that is being made.
    pub(crate) fn excess(
        &self,
        max_history: usize,
        stays: impl Fn(&RecordMeta) -> bool,
    ) -> Vec<RecordMeta> {
        let count = match max_history {
            0 => 0,
            _ => (self.records.len() + 1).saturating_sub(max_history),
        };
        let candidates = self.records.iter().filter(|meta| !stays(meta));
        candidates.take(count).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Status::{Deployed, Failed, PendingUpgrade, Superseded, Uninstalled};
    use super::*;

    fn active(statuses: &[Status]) -> Vec<u32> {
        let meta = |(revision, &status)| RecordMeta {
            revision,
            status,
            ..RecordMeta::default()
        };
        let records: Vec<_> = (1..).zip(statuses).map(meta).collect();
        let active = History::active_among(&records);
        active.iter().map(|meta| meta.revision).collect()
    }

    #[test]
    fn revisions_stay_active_until_a_success_or_an_uninstall() {
        let upgrades = [Superseded, Failed, Deployed, Failed, PendingUpgrade];
        assert_eq!(active(&upgrades), [3, 4, 5]);
        assert_eq!(active(&[Superseded, Failed]), [1, 2]);
        assert_eq!(active(&[Deployed, Uninstalled, Failed]), [3]);
        assert_eq!(active(&[Deployed, Uninstalled]), [0; 0]);
    }
}
