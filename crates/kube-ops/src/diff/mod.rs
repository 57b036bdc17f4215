//! Compares objects with what was declared for them.

mod autoscalers;
mod changes;
mod compare;
mod declared;
mod drift;
mod foreign_fields;
mod spelling;

pub(crate) use autoscalers::Autoscalers;
pub(crate) use changes::{FieldChange, changes};
pub(crate) use compare::has_content;
pub use declared::Declared;
pub use drift::{Difference, Drift, Finding, PartialDrift, read_metadata};
pub(crate) use foreign_fields::{with_foreign_values, without_foreign_fields};
pub(crate) use spelling::same_value;
