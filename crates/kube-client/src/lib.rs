//! Connects to a Kubernetes API server, and reads, writes and watches its objects.
//!
//! A [`Cluster`] is a shared connection that opens on first use. A [`Session`] is one operation on it: it retries
//! transient failures until its timeout, and stops when it is cancelled.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use kube_client::{Cluster, ObjectRef, Settings};
//! use tokio_util::sync::CancellationToken;
//!
//! # async fn example() -> kube_client::Result<()> {
//! let cluster = Cluster::new(Settings { config_paths: vec!["~/.kube/config".into()], ..Settings::default() });
//! let session = cluster.session(CancellationToken::new(), Duration::from_secs(60));
//!
//! let web = ObjectRef::new("v1", "Pod", Some("shop"), "web");
//! let address = session.wait_until(&web, |pod| pod?["status"]["podIP"].as_str().map(str::to_owned)).await?;
//! # Ok(())
//! # }
//! ```

mod cluster;
mod connection;
mod discovery;
mod error;
pub mod json;
mod object;
mod request;
mod session;
mod status;
mod sync;

pub use cluster::Cluster;
pub use connection::{Exec, Settings};
pub use discovery::{Discovery, Resource, Version};
pub use error::{Error, Result};
pub use kube::api::{DeleteParams, Preconditions, PropagationPolicy};
pub use object::{
    DEFAULT_NAMESPACE, Form, LiveObject, ObjectKey, ObjectRef, group_of, is_built_in_group,
};
pub use session::{Backoff, Patch, Query, ReadCache, ReadFor, Session, WriteOptions};
pub use status::{Cause, Status};
pub use sync::Freshness;
