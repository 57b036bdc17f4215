//! What the steps of one call on a release share.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use kube_client::Session;
use kube_ops::{Object, ObjectSet, Owner, Rules};

use crate::call::Call;
use crate::marks;
use crate::spec::Options;
use crate::state::LastApplied;
use crate::storage::Store;

/// However short the user's timeout is, a call has time to outlast the heartbeat of a dead operation.
const MIN_RECORD_TIMEOUT: Duration = Duration::from_secs(45);

pub(crate) struct Context<'a> {
    pub store: &'a Store,
    pub options: &'a Options,
    pub call: &'a Call,
    /// This is empty for a create and for an import.
    pub last_applied: &'a LastApplied,
    /// Whether the caller does not manage the release yet.
    pub is_create: bool,
    pub base_session: Session,
    pub warnings: Mutex<Vec<String>>,
}

impl Context<'_> {
    /// A session for reading, and for writing release records.
    pub(crate) fn session(&self) -> Session {
        let timeout = self.options.timeout.max(MIN_RECORD_TIMEOUT);
        self.base_session.with_timeout(timeout)
    }

    /// A session for one step that the user's timeout limits.
    pub(crate) fn timed_session(&self) -> Session {
        self.base_session.with_timeout(self.options.timeout)
    }

    pub(crate) fn namespace(&self) -> &str {
        &self.store.namespace
    }

    pub(crate) fn owner(&self) -> Owner {
        marks::owner(
            self.namespace(),
            &self.store.name,
            &self.options.known_marks,
        )
    }

    pub(crate) fn object_set(&self, objects: Vec<Object>) -> ObjectSet {
        ObjectSet {
            objects,
            namespace: self.namespace().to_owned(),
            owner: self.owner(),
        }
    }

    /// The rules for rolling out a new revision.
    pub(crate) fn rollout_rules(&self, confidential: bool, has_generated_values: bool) -> Rules {
        Rules {
            rerun_expired_jobs: true,
            has_generated_values,
            record_namespace: Some(self.namespace().to_owned()),
            ..self.options.rules(confidential)
        }
    }

    pub(crate) fn warn(&self, warning: String) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Our own warnings, followed by those of the API server.
    pub(crate) fn into_warnings(self) -> Vec<String> {
        let own = self.warnings.into_inner();
        let mut warnings = own.unwrap_or_else(PoisonError::into_inner);
        warnings.extend(self.base_session.take_warnings());
        warnings
    }
}
