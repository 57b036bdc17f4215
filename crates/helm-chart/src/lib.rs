//! Loads, validates and renders Helm charts, with the result that Helm 4.2 gives and without any network.
//!
//! ```
//! use helm_chart::{Chart, Offline, RenderOptions, Values};
//!
//! let chart = Chart::from_files([
//!     ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}"),
//!     ("templates/greeting.yaml", "text: {{ .Values.word }} from {{ .Release.Name }}"),
//! ])?;
//! let options = RenderOptions { name: "shop".into(), ..RenderOptions::default() };
//! let rendered = chart.render(&Values::from_yaml("word: hello")?, &options, &Offline::default())?;
//! assert_eq!(rendered.documents[0].object["text"], "hello from shop");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
mod record;
mod render;
mod resolve;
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
pub use record::record_digest;
pub use render::{RenderOptions, validate_release_name};
pub use values::{KeyPath, SetKind, Values};

type Table = serde_json::Map<String, serde_json::Value>;
