//! Finds and fetches Helm charts: from folders, archives, URLs, chart repositories, OCI registries
//! and downloader plugins.
//!
//! [`Sources::resolve`] turns a [`ChartRef`] into a loaded chart and a [`Pin`]. Given that pin,
//! [`Sources::pinned`] returns the same content in a later process, or fails.

mod access;
mod background;
mod blob;
mod cache;
mod dependencies;
mod environment;
mod error;
mod local;
mod location;
mod memo;
mod oci;
mod package;
mod provenance;
mod reference;
mod repository;
mod sources;
mod transport;
mod versions;

pub use environment::Environment;
pub use error::Error;
pub use oci::RegistryLogin;
pub use reference::ChartRef;
pub use sources::{Pin, Resolved, Sources};
