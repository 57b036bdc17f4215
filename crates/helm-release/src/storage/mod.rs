//! Helm's release records: their format, where they live, and the lock that they double as.

mod head;
mod history;
mod lease;
mod payload;
mod record;
mod store;

pub use head::{RESERVED_LABELS, Status};
pub use store::Driver;

pub(crate) use head::{Head, Strings};
pub(crate) use history::{History, Lock, Revision};
pub(crate) use lease::Lease;
pub(crate) use payload::Payload;
pub(crate) use record::{Info, LastRun, Mark, Record, StoredHook};
pub(crate) use store::Store;
