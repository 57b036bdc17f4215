//! What can go wrong with a release, and what to do about it.

use helm_chart::{HookEvent, RenderError};
use jiff::SignedDuration;

use crate::driver::Driver;
use crate::status::Status;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cluster(Box<kube_ops::Error>),

    #[error(transparent)]
    Chart(Box<helm_chart::Error>),

    #[error(transparent)]
    Render(#[from] Box<RenderError>),

    #[error("{path}: {problem}")]
    Object { path: String, problem: String },

    #[error(
        "Revision {revision} of {id} ({chart}, {status}) exists already. Set upgrade_install = true to take that \
         release over, or choose another name. A resource of a single release can also import it by the ID \"{id}\"."
    )]
    Taken {
        id: String,
        revision: u32,
        chart: String,
        status: Status,
    },

    #[error(
        "Another resource has taken the release over, by an import or with upgrade_install. Remove this resource from \
         the configuration, which leaves the release as it is. To take the release back, replace this resource with \
         upgrade_install = true."
    )]
    TakenOver,

    #[error(
        "Revision {0} has been deleted since the release was last refreshed. Nothing was changed. Plan again, with a \
         refresh."
    )]
    RevisionGone(u32),

    #[error(
        "Revision {revision} was made after the plan, which therefore did not show that these objects would be \
         deleted:\n{objects}\n\nNothing was changed. Plan again, with a refresh."
    )]
    Unplanned { revision: u32, objects: String },

    #[error("The namespace {0:?} does not exist. Create it, or set create_namespace = true.")]
    NoNamespace(String),

    #[error(
        "Another tool left revision {revision} {status} {age:#} ago, and may still be working on it. Once it is an \
         hour old, an apply marks it as failed and goes on. If that run is certainly dead, clear it now:\n\n  {remedy}"
    )]
    ForeignLock {
        revision: u32,
        status: Status,
        age: SignedDuration,
        remedy: String,
    },

    #[error(
        "Another apply is still working on revision {revision} ({status}). Apply again when it has finished."
    )]
    Busy { revision: u32, status: Status },

    #[error(
        "The lock on revision {revision} could not be renewed, so nothing more was written. Apply again: that marks \
         the revision as failed and goes on."
    )]
    LockLost { revision: u32 },

    #[error("The release was uninstalled after the plan was made. Plan again to install it.")]
    Gone,

    #[error(
        "The release's records were in {was}s, and helm_driver now selects {now}s, where there are none. Set helm_driver back, \
         or uninstall the release before changing it."
    )]
    DriverChanged { was: Driver, now: Driver },

    #[error(
        "The record would take {} KiB, and a Secret or ConfigMap holds at most 1024 KiB. It contains the compressed chart \
         files, values and manifest. List what the templates do not need in .helmignore, or split the chart.",
        bytes.div_ceil(1024)
    )]
    TooLarge { bytes: usize },

    #[error("The values nest more than {0} levels deep, which a record cannot hold. Flatten them.")]
    TooDeep(usize),

    #[error(
        "The record of revision {revision} cannot be read: {problem}. Restore it from a backup, or remove it:\n\n  {remedy}"
    )]
    Unreadable {
        revision: u32,
        problem: String,
        remedy: String,
    },

    #[error(
        "The write-only values that were last sent are no longer in any record. Raise values_wo_version to send them again."
    )]
    WriteOnlyLost,

    #[error("The {event} hook {kind} {name} failed.\n\n{source}")]
    Hook {
        event: HookEvent,
        kind: String,
        name: String,
        source: Box<kube_ops::Error>,
    },

    /// The operation failed after its first write. `consequence` says what it left in the cluster.
    #[error("{source}\n\n{consequence}")]
    Unfinished {
        source: Box<Error>,
        consequence: String,
    },

    #[error("Internal error: {0}. Please report this.")]
    Internal(String),
}

impl Error {
    /// The words that follow "Release namespace/name" in the error's heading.
    pub fn summary(&self) -> &'static str {
        match self {
            Self::Unfinished { source, .. } => source.summary(),
            _ if self.is_cancelled() => "was interrupted",
            Self::Cluster(error) => error.summary(),
            Self::Chart(_) | Self::TooDeep(_) => "is not valid",
            Self::Render(_) | Self::Object { .. } => "cannot be rendered",
            Self::Taken { .. } => "already exists",
            Self::TakenOver => "belongs to another resource",
            Self::RevisionGone(_) | Self::Unplanned { .. } => "has changed since its plan",
            Self::NoNamespace(_) => "has no namespace",
            Self::ForeignLock { .. } | Self::Busy { .. } => "is locked",
            Self::LockLost { .. } => "lost its lock",
            Self::Gone | Self::DriverChanged { .. } => "was not found",
            Self::TooLarge { .. } => "is too large to record",
            Self::Unreadable { .. } => "has a damaged record",
            Self::WriteOnlyLost => "lacks its write-only values",
            Self::Hook {
                event: HookEvent::Test,
                ..
            } => "failed its tests",
            Self::Hook { .. } => "was stopped by a hook",
            Self::Internal(_) => "failed",
        }
    }

    /// The error from the cluster that caused this one, if there is any.
    pub fn cluster_error(&self) -> Option<&kube_ops::Error> {
        match self {
            Self::Cluster(source) | Self::Hook { source, .. } => Some(source),
            Self::Unfinished { source, .. } => source.cluster_error(),
            _ => None,
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cluster_is(kube_client::Error::is_cancelled)
    }

    pub(crate) fn cluster_is(&self, test: fn(&kube_client::Error) -> bool) -> bool {
        self.cluster_error().is_some_and(|error| error.is(test))
    }

    pub(crate) fn cancelled() -> Self {
        kube_client::Error::Cancelled.into()
    }

    pub(crate) fn is_lock_lost(&self) -> bool {
        matches!(self, Self::LockLost { .. })
    }

    pub(crate) fn with_consequence(self, consequence: impl Into<String>) -> Self {
        Self::Unfinished {
            source: Box::new(self),
            consequence: consequence.into(),
        }
    }
}

impl From<kube_ops::Error> for Error {
    fn from(error: kube_ops::Error) -> Self {
        Self::Cluster(Box::new(error))
    }
}

impl From<kube_client::Error> for Error {
    fn from(error: kube_client::Error) -> Self {
        kube_ops::Error::from(error).into()
    }
}

impl From<helm_chart::Error> for Error {
    fn from(error: helm_chart::Error) -> Self {
        Self::Chart(Box::new(error))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Internal(error.to_string())
    }
}
