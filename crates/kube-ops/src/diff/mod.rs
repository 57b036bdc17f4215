//! Compares objects with what was declared for them.

mod autoscalers;
mod claim_sizes;
mod compare;
mod declared;
mod disclosure;
mod drift;
mod expected;
mod field_changes;
mod foreign_fields;
mod journal;
mod placeholders;
mod spelling;
mod strays;
mod write_only;

pub(crate) use autoscalers::Autoscalers;
pub(crate) use claim_sizes::keep_grown_sizes;
pub use claim_sizes::{declares_claims, shrunk_claims};
pub use declared::Declared;
pub use disclosure::Detail;
pub(crate) use disclosure::{is_prominent, may_show};
pub use drift::{Difference, Drift, Finding, PartialDrift, read_metadata};
pub(crate) use expected::Expected;
pub(crate) use field_changes::{FieldChange, field_changes};
pub(crate) use foreign_fields::{patched_paths, with_foreign_values};
pub(crate) use journal::note_additions;
pub(crate) use spelling::same_value;
pub use strays::find_marked;
pub(crate) use strays::{every_kind, find_strays};
