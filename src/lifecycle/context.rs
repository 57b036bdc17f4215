//! What a kind is given for one of Terraform's calls.

use std::fmt::Display;
use std::ops::Deref;
use std::time::Duration;

use anyhow::Result;
use kube_client::{Cluster, Session};
use kube_ops::Detail;

use super::common_arguments::{CommonArguments, OnDrift, PreviewDetail};
use super::diagnostics::{FORGET_HINT, explain};
use crate::provider::Call;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Plan,
    Create,
    Read,
    Update,
    Delete,
    Import,
}

/// The call, to which it derefs, and the arguments that every resource takes.
#[derive(Clone)]
pub(crate) struct Context {
    call: Call,
    operation: Operation,
    common: CommonArguments,
}

impl Context {
    pub(super) fn new(call: &Call, operation: Operation, common: CommonArguments) -> Self {
        Self {
            call: call.clone(),
            operation,
            common,
        }
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs(self.common.timeout)
    }

    pub(crate) fn on_drift(&self) -> OnDrift {
        self.common.on_drift
    }

    pub(crate) fn detail(&self) -> Detail {
        match self.common.preview {
            PreviewDetail::Fields => Detail::Fields,
            PreviewDetail::Full => Detail::Full,
            PreviewDetail::Off => Detail::Off,
        }
    }

    /// A session with the provider's cluster, which has the whole `timeout` before it.
    pub(crate) fn session(&self) -> Result<Session> {
        Ok(self.session_with(self.provider().cluster()?))
    }

    pub(crate) fn session_with(&self, cluster: &Cluster) -> Session {
        let session = cluster.session(self.cancel().clone(), self.timeout());
        // The same apply may have only just started the cluster.
        if self.operation == Operation::Create {
            session.first_contact()
        } else {
            session
        }
    }

    /// The error that tells the user of a failed request or operation on `subject`.
    pub(crate) fn failure(
        &self,
        subject: impl Display,
        error: impl Into<kube_ops::Error>,
    ) -> anyhow::Error {
        let error = error.into();
        explain(subject, error.summary(), &error, self.advice_on(&error))
    }

    /// A refresh or a destroy that cannot reach the cluster leaves the resource in state.
    pub(crate) fn advice_on(&self, error: &kube_ops::Error) -> Option<String> {
        let stays_in_state = matches!(self.operation, Operation::Read | Operation::Delete);
        (stays_in_state && error.is_access_failure()).then(|| FORGET_HINT.to_owned())
    }
}

impl Deref for Context {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}
