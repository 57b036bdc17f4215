//! Installs, upgrades, recovers and uninstalls Helm releases.
//!
//! A [`Release`] is observed, planned, converged and uninstalled. Its records are Helm's own, so the Helm 3 and
//! Helm 4 CLIs can take turns with it. Sets of objects are applied, compared, awaited and removed by `kube-ops`.

mod action;
mod crds;
mod draft;
mod error;
mod hooks;
mod manifest;
mod operation;
mod outputs;
mod recent;
mod release;
mod render;
mod spec;
mod state;
mod storage;

pub use action::{Action, Converged, Failure, Observation, Plan, plan_offline};
pub use error::Error;
pub use outputs::Outputs;
pub use recent::Recent;
pub use release::Release;
pub use spec::{Call, Options, SecretListener, Spec, WriteOnly};
pub use state::Memo;
pub use storage::{Driver, RESERVED_LABELS, Status};
