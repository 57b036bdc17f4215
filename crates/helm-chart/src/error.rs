use std::io;
use std::path::PathBuf;

use crate::{ClusterError, Consulted};

/// Why a chart could not be loaded or rendered. No message quotes the values that a user supplied.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("not a chart archive (a gzipped tar file, as `helm package` writes): {0}")]
    Archive(io::Error),
    #[error(
        "Chart.yaml is missing; name the folder that holds it, and check that .helmignore does not exclude it"
    )]
    NoChartYaml,
    #[error("{file}: {problem}")]
    File { file: String, problem: String },
    #[error("in subchart {path}: {cause}")]
    Subchart { path: String, cause: Box<Error> },
    #[error(
        "chart {chart} declares dependencies that are missing from its charts/ folder: {}; \
         set `dependency_update` to fetch them",
        names.join(", ")
    )]
    MissingDependencies { chart: String, names: Vec<String> },
    #[error("{0} is a library chart, which other charts depend on and which cannot be installed")]
    Library(String),
    #[error(
        "chart {chart} requires Kubernetes {required}, which excludes {actual}; choose another chart version"
    )]
    UnsupportedKubernetes {
        chart: String,
        required: String,
        actual: String,
    },
    #[error("{0:?} is not a Kubernetes version; write it like 1.34.3")]
    InvalidKubeVersion(String),
    #[error(
        "{0:?} is not a valid release name; use at most 53 lower-case letters, digits, '-' and '.', \
         with a letter or digit at each end and beside each '.'"
    )]
    ReleaseName(String),
    #[error("invalid YAML at {0}")]
    Yaml(go_yaml::Error),
    #[error("{0}")]
    Values(String),
    #[error("key {key:?}: {problem}")]
    Key { key: String, problem: &'static str },
    #[error("the values do not fit the chart's values.schema.json:\n  {}", .0.join("\n  "))]
    Schema(Vec<String>),
    #[error("{0}")]
    Template(String),
    #[error("cannot ask the cluster for {subject}: {cause}")]
    Cluster {
        subject: String,
        cause: ClusterError,
    },
    #[error(
        "{file} holds a {kind:?} with no apiVersion, as Control Plane's own objects do. Windlass installs releases \
         on Kubernetes; install this chart with the cpln provider"
    )]
    ControlPlane { file: String, kind: String },
    #[error(
        "no rendered template matches {0:?}; give a path within the chart, such as templates/service.yaml"
    )]
    NoSuchTemplate(String),
    #[error("post-renderer {}: {problem}", program.display())]
    PostRenderer { program: PathBuf, problem: String },
    #[error("{0}")]
    InvalidPatch(String),
    #[error("patches[{index}]: {cause}")]
    Patch { index: usize, cause: Box<Error> },
    #[error("cannot start a thread to render on: {0}")]
    Thread(io::Error),
    #[error("rendering was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn file(file: impl Into<String>, problem: impl std::fmt::Display) -> Self {
        Self::File {
            file: file.into(),
            problem: problem.to_string(),
        }
    }
}

/// A failed render, and whether the cluster's answers may have had a part in it.
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct RenderError {
    pub error: Error,
    pub consulted: Consulted,
}
