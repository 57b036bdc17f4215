//! A release's revisions, and what follows from their statuses.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use kube_ops::{Inventory, Object};

use super::{Head, Record, Status};
use crate::manifest::{Manifest, identity, is_kept};

/// A heartbeat this old belongs to a dead operation.
const DEAD_AFTER: SignedDuration = SignedDuration::from_secs(30);
/// Other tools keep no heartbeat, so only age tells that their operation has died.
const FOREIGN_DEAD_AFTER: SignedDuration = SignedDuration::from_hours(1);

/// A record that has been read in full.
#[derive(Clone)]
pub(crate) struct Revision {
    pub head: Head,
    pub record: Record,
    pub manifest: Manifest,
}

#[derive(Default)]
pub(crate) struct History {
    /// Every revision, oldest first.
    pub heads: Vec<Head>,
    /// Those whose objects may still exist, oldest first.
    pub standing: Vec<Revision>,
    /// `None` for one that is not the cluster's word, but made up for a purpose.
    pub read_at: Option<Instant>,
}

/// Whether an operation holds the release.
#[derive(Debug, PartialEq)]
pub(crate) enum Lock {
    Free,
    Live { expires_in: Duration },
    Abandoned,
    Foreign { age: SignedDuration },
}

impl Lock {
    pub(crate) fn of(last: &Head, now: Timestamp) -> Self {
        let age = |since| SignedDuration::from_secs(now.duration_since(since).as_secs().max(0));
        match last.heartbeat() {
            _ if !last.status.is_pending() && last.status != Status::Uninstalling => Self::Free,
            Some(beat) if age(beat) < DEAD_AFTER => Self::Live {
                expires_in: (DEAD_AFTER - age(beat)).unsigned_abs(),
            },
            // A failed uninstall leaves this status for good, and Helm does not take it for a lock either.
            _ if last.status == Status::Uninstalling => Self::Free,
            None if age(last.created) < FOREIGN_DEAD_AFTER => Self::Foreign {
                age: age(last.created),
            },
            _ => Self::Abandoned,
        }
    }
}

impl History {
    /// The revisions whose objects may still exist: a success removes what came before it, and a failure does not.
    pub(crate) fn standing_among(heads: &[Head]) -> &[Head] {
        let start = heads
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, head)| match head.status {
                Status::Deployed => Some(index),
                Status::Uninstalled => Some(index + 1),
                _ => None,
            });
        &heads[start.unwrap_or(0)..]
    }

    /// The release's state; `None` if it is not installed.
    pub(crate) fn last(&self) -> Option<&Revision> {
        self.standing.last()
    }

    pub(crate) fn next_revision(&self) -> u32 {
        self.heads
            .last()
            .map_or(1, |head| head.revision.saturating_add(1))
    }

    /// The revision that is serving: the newest that succeeded, unless an uninstall has begun since.
    pub(crate) fn serving(&self) -> Option<&Revision> {
        let since_uninstall = || {
            self.standing
                .iter()
                .rev()
                .take_while(|revision| revision.head.status != Status::Uninstalling)
        };
        [Status::Deployed, Status::Superseded]
            .into_iter()
            .find_map(|status| since_uninstall().find(|revision| revision.head.status == status))
    }

    /// `known`, with every object that a standing revision may have left.
    pub(crate) fn inventory(&self, mut known: Inventory, namespace: &str) -> Inventory {
        let is_settled = self
            .last()
            .is_some_and(|last| last.head.status == Status::Deployed);
        for revision in &self.standing {
            if is_settled {
                known.assume(&revision.manifest.objects(), namespace);
            } else {
                // An unfinished revision may have deleted an object, or never made it, and someone else may have since.
                known.assume_if_marked(&revision.manifest.objects(), namespace);
            }
        }
        known
    }

    /// What a rollout of `new` starts from, as far as manifests tell.
    ///
    /// An unfinished revision may have been applied or not. So where the serving one has nothing to change, the later
    /// ones count, and no change goes unannounced.
    pub(crate) fn baseline(&self, new: &[Object], namespace: &str) -> Vec<Object> {
        let wanted: HashMap<_, _> = new
            .iter()
            .map(|object| (identity(object, namespace), object.value()))
            .collect();
        let mut found: BTreeMap<_, &Object> = BTreeMap::new();
        for revision in &self.standing {
            for object in revision.manifest.iter() {
                let key = identity(object, namespace);
                let counts = match (found.get(&key), wanted.get(&key)) {
                    (Some(earlier), wanted) => wanted == Some(&earlier.value()),
                    (None, Some(_)) => revision.head.status.has_succeeded(),
                    (None, None) => true,
                };
                if counts {
                    found.insert(key, object);
                }
            }
        }
        found.retain(|key, object| wanted.contains_key(key) || !is_kept(object));
        found.into_values().cloned().collect()
    }

    /// The oldest revisions beyond `max_history`, counting one more that is being made.
    pub(crate) fn surplus(&self, max_history: usize, spare: impl Fn(&Head) -> bool) -> Vec<u32> {
        let excess = if max_history == 0 {
            0
        } else {
            (self.heads.len() + 1).saturating_sub(max_history)
        };
        self.heads
            .iter()
            .filter(|head| !spare(head))
            .take(excess)
            .map(|head| head.revision)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::head::HEARTBEAT;
    use super::*;

    fn lock(status: Status, age: i64, heartbeat_age: Option<i64>) -> Lock {
        let ago = |seconds: i64| Timestamp::from_second(1_000_000 - seconds).unwrap();
        let annotations = heartbeat_age
            .map(|age| (HEARTBEAT.to_owned(), ago(age).to_string()))
            .into_iter()
            .collect();
        Lock::of(
            &Head {
                status,
                created: ago(age),
                annotations,
                ..Head::default()
            },
            ago(0),
        )
    }

    #[test]
    fn a_heartbeat_holds_the_lock_for_thirty_seconds() {
        assert_eq!(
            lock(Status::PendingUpgrade, 9000, Some(29)),
            Lock::Live {
                expires_in: Duration::from_secs(1)
            }
        );
        assert_eq!(
            lock(Status::Uninstalling, 0, Some(-5)),
            Lock::Live {
                expires_in: Duration::from_secs(30)
            }
        );
        assert_eq!(lock(Status::PendingInstall, 30, Some(30)), Lock::Abandoned);
        assert_eq!(lock(Status::Uninstalling, 30, Some(30)), Lock::Free);
        assert_eq!(lock(Status::Failed, 0, Some(0)), Lock::Free);
    }

    #[test]
    fn another_tool_holds_the_lock_for_an_hour() {
        assert_eq!(
            lock(Status::PendingRollback, 3599, None),
            Lock::Foreign {
                age: SignedDuration::from_secs(3599)
            }
        );
        assert_eq!(lock(Status::PendingRollback, 3600, None), Lock::Abandoned);
        assert_eq!(lock(Status::Uninstalling, 1, None), Lock::Free);
    }

    #[test]
    fn revisions_stand_until_a_success_or_an_uninstall() {
        use Status::{Deployed, Failed, PendingUpgrade, Superseded, Uninstalled};
        let standing = |statuses: &[Status]| {
            let heads: Vec<_> = (1..)
                .zip(statuses)
                .map(|(revision, &status)| Head {
                    revision,
                    status,
                    ..Head::default()
                })
                .collect();
            History::standing_among(&heads)
                .iter()
                .map(|head| head.revision)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            standing(&[Superseded, Failed, Deployed, Failed, PendingUpgrade]),
            [3, 4, 5]
        );
        assert_eq!(standing(&[Superseded, Failed]), [1, 2]);
        assert_eq!(standing(&[Deployed, Uninstalled, Failed]), [3]);
        assert_eq!(standing(&[Deployed, Uninstalled]), [0; 0]);
    }
}
