use std::path::{Path, PathBuf};

/// Why a chart could not be had. URLs in it have neither a login nor a query.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{problem}")]
    InvalidArgument {
        argument: &'static str,
        problem: String,
    },

    #[error(
        "there is no chart folder or archive at {}. A relative path starts at the working \
         directory, so begin it with path.module. For a chart in a repository, set `repository` \
         to its URL, with https:// or oci://.",
        path.display()
    )]
    NoSuchPath { path: PathBuf },

    #[error(
        "there is no repository named {name:?} in Helm's repositories.yaml{}. Set `repository` to \
         its URL, or run `helm repo add`. A path to a local chart begins with ./ or path.module.",
        listed(", which has ", known, "")
    )]
    NoSuchRepository { name: String, known: Vec<String> },

    #[error("{repository} has no chart named {name:?}.{}", near_names(near))]
    NoSuchChart {
        repository: String,
        name: String,
        near: Vec<String>,
    },

    #[error(
        "{chart} has no {wanted}.{}",
        listed(" Set `version` to one that it has: ", available, ".")
    )]
    NoSuchVersion {
        chart: String,
        wanted: String,
        available: Vec<String>,
    },

    #[error(
        "{url} is not a chart repository: {problem}. `repository` is the URL at which index.yaml is found; a registry's begins with oci://."
    )]
    NotARepository { url: String, problem: String },

    #[error(
        "{url} was not found. Check the URL, or ask the repository's owner to restore the file."
    )]
    NotFound { url: String },

    #[error("{url} refused access ({status}). {remedy}")]
    Denied {
        url: String,
        status: String,
        remedy: String,
    },

    #[error("cannot fetch {url}: {cause}. {remedy}")]
    Transfer {
        url: String,
        cause: String,
        remedy: &'static str,
    },

    #[error("{url} is larger than the limit of {} MiB. Check that it is the right file.", limit >> 20)]
    TooLarge { url: String, limit: u64 },

    #[error(
        "{url} has the digest {actual}, but should have {expected}. It was damaged or replaced \
         after it was listed, and was not used. Ask the repository's owner to publish it again."
    )]
    DigestMismatch {
        url: String,
        expected: String,
        actual: String,
    },

    #[error(
        "{url} has the digest {actual}, but should have {expected} according to the repository's \
         index, so it was not used. It was damaged or replaced, or the index is stale. If you trust \
         the archive, set `chart = \"{url}\"` and remove `repository`; for a dependency, put the \
         archive in the chart's charts/ folder."
    )]
    StaleIndex {
        url: String,
        expected: String,
        actual: String,
    },

    #[error(
        "chart {name} is not the one that was planned: its content has the digest {actual}, not \
         {expected}, so it was not used. {}",
        if *local {
            "Plan again."
        } else {
            "It has been published again with other content. If you trust that, change `version`, \
             or apply once with `auto_upgrade = true`."
        }
    )]
    Changed {
        name: String,
        expected: String,
        actual: String,
        local: bool,
    },

    #[error("cannot load the chart from {origin}: {problem}")]
    InvalidChart { origin: String, problem: String },

    #[error("cannot verify {chart}: {problem}")]
    Unverified { chart: String, problem: String },

    #[error("cannot use {}: {problem}", path.display())]
    File {
        argument: &'static str,
        path: PathBuf,
        problem: String,
    },

    #[error("dependency {name:?} of chart {parent}: {cause}")]
    Dependency {
        parent: String,
        name: String,
        cause: Box<Error>,
    },

    #[error("fetching the chart was interrupted: {0}")]
    Interrupted(String),
}

impl Error {
    /// The argument that the user should look at.
    pub fn argument(&self) -> &'static str {
        match self {
            Self::InvalidArgument { argument, .. } | Self::File { argument, .. } => argument,
            Self::NoSuchRepository { .. }
            | Self::NotARepository { .. }
            | Self::Denied { .. }
            | Self::Transfer { .. } => "repository",
            Self::NoSuchVersion { .. } => "version",
            Self::Unverified { .. } => "verify",
            Self::Dependency { .. } => "dependency_update",
            Self::NoSuchPath { .. }
            | Self::NoSuchChart { .. }
            | Self::NotFound { .. }
            | Self::TooLarge { .. }
            | Self::DigestMismatch { .. }
            | Self::StaleIndex { .. }
            | Self::Changed { .. }
            | Self::InvalidChart { .. }
            | Self::Interrupted(_) => "chart",
        }
    }

    pub(crate) fn invalid(argument: &'static str, problem: impl Into<String>) -> Self {
        Self::InvalidArgument {
            argument,
            problem: problem.into(),
        }
    }

    pub(crate) fn file(
        argument: &'static str,
        path: &Path,
        problem: impl std::fmt::Display,
    ) -> Self {
        Self::File {
            argument,
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }
}

fn near_names(names: &[String]) -> String {
    if names.is_empty() {
        return " Check `chart` and `repository`.".to_owned();
    }
    listed(" Did you mean ", names, "?")
}

fn listed(before: &str, items: &[String], after: &str) -> String {
    const SHOWN: usize = 12;
    if items.is_empty() {
        return String::new();
    }
    let (shown, rest) = items.split_at(items.len().min(SHOWN));
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!(" and {} more", rest.len())
    };
    format!("{before}{}{more}{after}", shown.join(", "))
}
