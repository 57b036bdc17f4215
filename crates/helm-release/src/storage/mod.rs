//! Helm's release records: their format, where they are stored, and their use as the release's lock.

mod decoder;
mod history;
mod hook;
mod lease;
mod lock_state;
mod meta;
mod payload;
mod record;
mod store;

pub(crate) use decoder::Decoder;
pub(crate) use history::{History, INTERRUPTED, Revision};
pub(crate) use hook::{LastRun, StoredHook, secrets_in};
pub(crate) use lease::Lease;
pub(crate) use lock_state::LockState;
pub(crate) use meta::{RecordMeta, StringMap};
pub(crate) use payload::Payload;
pub(crate) use record::{Info, RecipeMark, Record};
pub(crate) use store::Store;
