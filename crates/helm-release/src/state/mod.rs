//! What a release is, what it should be, and what follows from the two. Nothing here contacts the cluster.

mod classify;
mod desired;
mod digest;
mod last_applied;
mod render_inputs;

pub use last_applied::{LastApplied, SyncStatus};

pub(crate) use classify::UpgradeReason;
pub(crate) use classify::{Facts, State, TokenOwner};
pub(crate) use desired::Desired;
pub(crate) use last_applied::{AppliedSpec, ObservedRevision};
pub(crate) use render_inputs::RenderInputs;
