//! What a release is, what it should be, and what follows from the two. Nothing here touches the cluster.

mod classify;
mod digest;
mod memo;
mod target;

pub use memo::Memo;

pub(crate) use classify::{Difference, Facts, State};
pub(crate) use digest::Content;
pub(crate) use memo::{Applied, Seen};
pub(crate) use target::Target;
