use std::sync::Arc;

use crate::Status;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, why, and what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no cluster is configured\n\nName one in the provider block with config_path, config_raw, host or \
         in_cluster, or set KUBE_CONFIG_PATH. Neither KUBECONFIG nor ~/.kube/config is read unless you name it."
    )]
    NoCluster,
    #[error("the cluster's settings cannot be used: {0}")]
    Settings(String),
    #[error("the credential command `{command}` {problem}")]
    Exec { command: String, problem: String },
    #[error(
        "cannot reach the cluster at {server}: {cause}\n\nCheck its address, and the network or proxy on the way."
    )]
    Unreachable { server: String, cause: String },
    #[error(
        "cannot set up TLS with the cluster at {server}: {cause}\n\nCheck cluster_ca_certificate, tls_server_name \
         and the client certificate."
    )]
    Tls { server: String, cause: String },
    #[error("the cluster at {server} does not accept the credentials (401)\n\n{remedy}")]
    Unauthorized {
        server: String,
        remedy: &'static str,
    },
    #[error(
        "cannot {action}: the answer (HTTP {code}) is not a Kubernetes API server's\n\nCheck the cluster's address, \
         and any proxy or load balancer before it."
    )]
    NotKubernetes { action: String, code: u16 },
    #[error("cannot {action}: {}{}", status.message, remedy_for(status))]
    Refused { action: String, status: Arc<Status> },
    #[error(
        "this is not the cluster that the resource was created in: the UID of kube-system was {remembered} and is \
         {found}\n\nCheck the provider's settings. If the cluster was replaced on purpose, set allow_cluster_change."
    )]
    OtherCluster { remembered: String, found: String },
    #[error("the cluster has no kind {kind} in {api_version}\n\n{}", remedy_for_kind(served.as_deref()))]
    UnknownKind {
        api_version: String,
        kind: String,
        served: Option<String>,
    },
    #[error("timed out waiting for {0}")]
    TimedOut(String),
    #[error("the operation was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn not_kubernetes(action: &str, code: u16) -> Self {
        let action = action.to_owned();
        Self::NotKubernetes { action, code }
    }

    /// The rest of a headline that begins with the name of what failed.
    pub fn summary(&self) -> &'static str {
        match self {
            Self::Cancelled => "was interrupted",
            Self::NoCluster => "has no cluster",
            Self::OtherCluster { .. } => "belongs to another cluster",
            Self::Refused { .. } | Self::UnknownKind { .. } => "was refused by the cluster",
            _ if self.is_access_failure() => "cannot be reached",
            _ => "failed",
        }
    }

    pub fn status(&self) -> Option<&Status> {
        match self {
            Self::Refused { status, .. } => Some(status),
            _ => None,
        }
    }

    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Cancelled)
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::TimedOut(_))
    }

    pub fn is_not_found(&self) -> bool {
        self.has_reason("NotFound")
    }

    pub fn is_already_exists(&self) -> bool {
        self.has_reason("AlreadyExists")
    }

    pub fn is_conflict(&self) -> bool {
        self.has_reason("Conflict")
    }

    pub fn is_forbidden(&self) -> bool {
        self.has_reason("Forbidden")
    }

    pub fn is_invalid(&self) -> bool {
        self.has_reason("Invalid")
    }

    pub fn is_unknown_kind(&self) -> bool {
        matches!(self, Self::UnknownKind { .. })
    }

    /// Whether the error says nothing about the objects, only that we could not look at them.
    pub fn is_access_failure(&self) -> bool {
        match self {
            Self::NotKubernetes { .. } | Self::OtherCluster { .. } => true,
            _ => self.is_connection_failure() || self.is_forbidden(),
        }
    }

    /// Whether the answer was a 404 for the URL itself, as opposed to one for an object.
    pub(crate) fn is_unknown_path(&self) -> bool {
        matches!(self, Self::NotKubernetes { code: 404, .. })
            || self.status().is_some_and(Status::is_unknown_path)
    }

    /// Whether every other request to the cluster would fail in the same way.
    pub fn is_connection_failure(&self) -> bool {
        matches!(
            self,
            Self::NoCluster
                | Self::Settings(_)
                | Self::Exec { .. }
                | Self::Unreachable { .. }
                | Self::Tls { .. }
                | Self::Unauthorized { .. }
        )
    }

    fn has_reason(&self, reason: &str) -> bool {
        self.status().is_some_and(|status| status.reason == reason)
    }
}

/// An error's message followed by those of its causes.
pub(crate) fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut messages: Vec<String> = Vec::new();
    for cause in std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string)
    {
        if !messages.last().is_some_and(|last| last.contains(&cause)) {
            messages.push(cause);
        }
    }
    messages.join(": ")
}

fn remedy_for(status: &Status) -> &'static str {
    if status.lacks_namespace() {
        "\n\nCreate the namespace first, or wait until its deletion has ended."
    } else if status.message.contains("failed calling webhook") {
        "\n\nThe webhook did not answer in time. Check the pods behind it, or raise timeout."
    } else if status.lacks_permission() {
        "\n\nGrant this permission to the provider's user, or use other credentials."
    } else {
        ""
    }
}

fn remedy_for_kind(served: Option<&str>) -> String {
    served.map_or_else(
        || "Check the spelling, or install its CustomResourceDefinition first.".to_owned(),
        |served| format!("It is served as {served}: change the apiVersion."),
    )
}
