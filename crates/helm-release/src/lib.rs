//! Installs, upgrades, recovers and uninstalls Helm releases.
//!
//! ```no_run
//! use helm_release::{Call, Driver, Failure, Options, Release, Spec};
//!
//! # async fn example(cluster: kube_client::Cluster, chart: helm_chart::Chart) -> Result<(), Failure> {
//! let release = Release::new(cluster, Driver::Secret, "shop", "web");
//! let (spec, options, call) = (Spec::default(), Options::default(), Call::default());
//! let installed = release.converge(None, &chart, &spec, &options, &call).await?;
//! // The caller stores this and passes it to the next call.
//! let last_applied = installed.observation.last_applied;
//! release.uninstall(&last_applied, &options, &call).await?;
//! # Ok(())
//! # }
//! ```
//!
//! The release records are Helm's own, so the Helm 3 and Helm 4 CLIs can work on the same release.

mod action;
mod adoption;
mod assess;
mod call;
mod context;
mod crds;
mod describe;
mod driver;
mod error;
mod history;
mod hooks;
mod list;
mod manifest;
pub mod marks;
mod observe;
mod outputs;
mod ownership;
mod plan;
mod release;
mod render;
mod render_cache;
mod secret_values;
mod spec;
mod state;
mod status;
mod storage;
mod write_only;

pub use action::Failure;
pub use call::{Call, NameListener, SecretListener};
pub use describe::{Description, Inputs, RevisionSummary};
pub use driver::Driver;
pub use error::Error;
pub use list::{Listed, list};
pub use marks::RESERVED_LABELS;
pub use observe::Observation;
pub use outputs::Outputs;
pub use plan::{Action, Plan, forecast_install, plan_offline};
pub use release::{Converged, Release};
pub use render_cache::RenderCache;
pub use secret_values::ScreenedValues;
pub use spec::{OnDrift, Options, Spec, WriteOnly};
pub use state::{LastApplied, SyncStatus};
pub use status::Status;
