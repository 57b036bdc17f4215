//! A file for each thing that is done to a release.

mod assess;
mod begin;
mod converge;
mod deploy;
mod observe;
mod plan;
mod read;
mod repair;
mod undo;
mod uninstall;
mod unlock;

pub use converge::{Converged, Failure};
pub use observe::Observation;
pub use plan::{Action, Plan, plan_offline};
