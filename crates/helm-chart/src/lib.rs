//! Loads, validates and renders Helm charts, with the result that Helm 4.2 gives and without any network.

mod chart;
mod cluster;
mod digest;
mod error;
mod fields;
mod glob;
mod limits;
mod load;
mod lock;
mod manifest;
mod metadata;
mod patch;
mod post_render;
mod values;

pub use chart::Chart;
pub use cluster::{Cluster, ClusterError, Consulted, KubeVersion, Offline};
pub use error::{Error, RenderError};
pub use limits::MAX_ARCHIVE_BYTES;
pub use lock::Lock;
pub use manifest::{
    Crd, Document, Hook, HookEvent, Rendered, install_rank, parse_manifest, uninstall_rank,
};
pub use metadata::{Dependency, Maintainer, Metadata};
pub use patch::{Patch, PatchTarget};
pub use post_render::PostRenderer;
pub use values::{KeyPath, SetKind, Values};

type Table = serde_json::Map<String, serde_json::Value>;
