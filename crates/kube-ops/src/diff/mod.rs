//! Compares objects with what was declared for them.

mod autoscalers;
mod changes;
mod compare;
mod declared;
mod disclosure;
mod drift;
mod expected;
mod foreign_fields;
mod journal;
mod placeholders;
mod spelling;
mod write_only;

pub(crate) use autoscalers::Autoscalers;
pub(crate) use changes::{FieldChange, changes};
pub use declared::Declared;
pub use disclosure::Detail;
pub(crate) use disclosure::may_show;
pub use drift::{Difference, Drift, Finding, PartialDrift, read_metadata};
pub(crate) use expected::Expected;
pub(crate) use foreign_fields::with_foreign_values;
pub(crate) use journal::{find_strays, note_additions};
pub(crate) use spelling::same_value;
