//! What a kind is given for one of Terraform's calls.

use std::fmt::Display;
use std::ops::Deref;
use std::time::Duration;

use anyhow::Result;
use kube_client::{Cluster, Session};
use kube_ops::Detail;
use protocol::State;

use super::common_arguments::{CommonArguments, OnDrift, PreviewDetail};
use super::diagnostics::{FORGET_HINT, explain};
use super::ownership::new_token;
use super::{Kind, Managed};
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

/// The call, to which it derefs, and what the lifecycle knows of the resource's instance.
#[derive(Clone)]
pub(crate) struct Context {
    call: Call,
    pub(super) operation: Operation,
    pub(super) type_name: &'static str,
    common: CommonArguments,
    token: Option<String>,
    is_imported: bool,
}

impl Context {
    /// An instance that has no `state` yet gets a new token.
    pub(super) fn new<K: Kind>(
        call: &Call,
        operation: Operation,
        common: CommonArguments,
        state: Option<&State<Managed<K>>>,
    ) -> Result<Self> {
        if let Operation::Create | Operation::Update | Operation::Delete = operation {
            call.provider().note_apply();
        }
        let token = match state {
            Some(state) => state.outputs.owner.clone(),
            None => Some(new_token()?),
        };
        let is_imported = state.map_or(operation == Operation::Import, |state| {
            state.private.is_imported
        });
        Ok(Self {
            call: call.clone(),
            operation,
            type_name: K::TYPE_NAME,
            common,
            token,
            is_imported,
        })
    }

    /// The instance's token. A new one is a valid label value. A release, a patch or an entry of
    /// `aws-auth` that version 0.1.0 made has none.
    pub(crate) fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    /// Whether the instance was imported or moved here and not applied since, so that what it
    /// manages may still carry the token of an earlier owner.
    pub(crate) fn is_imported(&self) -> bool {
        self.is_imported
    }

    pub(crate) fn is_create(&self) -> bool {
        self.operation == Operation::Create
    }

    pub(crate) fn is_delete(&self) -> bool {
        self.operation == Operation::Delete
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs(self.common.timeout)
    }

    pub(crate) fn on_drift(&self) -> OnDrift {
        self.common.on_drift
    }

    pub(crate) fn detail(&self) -> Detail {
        match self.common.preview.or(self.provider().preview()) {
            Some(PreviewDetail::Fields) => Detail::Fields,
            Some(PreviewDetail::Full) => Detail::Full,
            Some(PreviewDetail::Off) | None => Detail::Off,
        }
    }

    /// The provider's `preview` may be unknown yet.
    pub(super) fn knows_detail(&self) -> bool {
        self.common.preview.or(self.provider().preview()).is_some()
    }

    /// The same context, whose warnings are dropped and whose secrets are its own from here on.
    pub(super) fn isolated(&self) -> Self {
        Self {
            call: self.call.isolated(),
            ..self.clone()
        }
    }

    /// A session with the provider's cluster, which has the whole `timeout` before it.
    pub(crate) fn session(&self) -> Result<Session> {
        Ok(self.session_with(self.provider().cluster()?))
    }

    pub(crate) fn session_with(&self, cluster: &Cluster) -> Session {
        let session = cluster.session(self.cancel().clone(), self.timeout());
        // The same apply may have only just started the cluster.
        if self.is_create() {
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
