//! Helm releases.

mod target;
mod wanted;

pub(crate) use target::{Target, Tracked, release_options};
pub(crate) use wanted::{Failed, Held, Prior, Step, Wanted};
