use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::RecordMeta;
use crate::status::Status;

/// A heartbeat this old belongs to an operation that has died.
const DEAD_AFTER: SignedDuration = SignedDuration::from_secs(30);
/// Other tools write no heartbeat, so only the record's age shows that their operation has died.
const FOREIGN_DEAD_AFTER: SignedDuration = SignedDuration::from_hours(1);

/// Whether an operation holds the release, judging by its last record.
#[derive(Debug, PartialEq)]
pub(crate) enum LockState {
    Free,
    Held { expires_in: Duration },
    Abandoned,
    Foreign { age: SignedDuration },
}

impl LockState {
    pub(crate) fn of(last: &RecordMeta, now: Timestamp) -> Self {
        let age = |since| SignedDuration::from_secs(now.duration_since(since).as_secs().max(0));
        match last.heartbeat() {
            _ if !last.status.is_pending() && last.status != Status::Uninstalling => Self::Free,
            Some(beat) if age(beat) < DEAD_AFTER => Self::Held {
                expires_in: (DEAD_AFTER - age(beat)).unsigned_abs(),
            },
            // A failed uninstall leaves this status for good, and Helm does not treat it as a lock either.
            _ if last.status == Status::Uninstalling => Self::Free,
            None if age(last.created) < FOREIGN_DEAD_AFTER => Self::Foreign {
                age: age(last.created),
            },
            _ => Self::Abandoned,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::meta::HEARTBEAT;
    use super::LockState::{Abandoned, Foreign, Free, Held};
    use super::*;

    fn lock(status: Status, age: i64, heartbeat_age: Option<i64>) -> LockState {
        let ago = |seconds: i64| Timestamp::from_second(1_000_000 - seconds).unwrap();
        let heartbeat = heartbeat_age.map(|age| (HEARTBEAT.to_owned(), ago(age).to_string()));
        let meta = RecordMeta {
            status,
            created: ago(age),
            annotations: heartbeat.into_iter().collect(),
            ..RecordMeta::default()
        };
        LockState::of(&meta, ago(0))
    }

    #[test]
    fn a_heartbeat_holds_the_lock_for_thirty_seconds() {
        let held = |seconds| Held {
            expires_in: Duration::from_secs(seconds),
        };
        assert_eq!(lock(Status::PendingUpgrade, 9000, Some(29)), held(1));
        assert_eq!(lock(Status::Uninstalling, 0, Some(-5)), held(30));
        assert_eq!(lock(Status::PendingInstall, 30, Some(30)), Abandoned);
        assert_eq!(lock(Status::Uninstalling, 30, Some(30)), Free);
        assert_eq!(lock(Status::Failed, 0, Some(0)), Free);
    }

    #[test]
    fn another_tool_holds_the_lock_for_an_hour() {
        let age = SignedDuration::from_secs(3599);
        assert_eq!(lock(Status::PendingRollback, 3599, None), Foreign { age });
        assert_eq!(lock(Status::PendingRollback, 3600, None), Abandoned);
        assert_eq!(lock(Status::Uninstalling, 1, None), Free);
    }
}
