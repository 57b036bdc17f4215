//! Everything that writes to a release. `converge` picks the action, and each action has a file of its own.

mod converge;
mod failure;
mod install;
mod preflight;
mod repair;
mod rollback;
mod rollout;
mod uninstall;
mod unlock;
mod unplanned;
mod upgrade;

pub use failure::Failure;

pub(crate) use converge::converge;
pub(crate) use repair::repair;
pub(crate) use rollout::Rollout;
pub(crate) use uninstall::{data_at_stake, uninstall};
pub(crate) use unlock::{check_vacant, foreign_lock};
