//! Groups of arguments that several resources and data sources share.

mod apply_options;
mod chart;
mod documents;
mod expectation;
mod metadata;
mod naming;
mod object_input;
mod read_timeout;
mod rendering;
mod selection;
mod values;

pub(crate) use apply_options::ApplyOptions;
pub(crate) use chart::{ChartArguments, source_error};
pub(crate) use documents::Documents;
pub(crate) use expectation::Expectation;
pub(crate) use metadata::{Metadata, TypedKind, decode_text, read_part};
pub(crate) use naming::{Naming, ReleaseName};
pub(crate) use object_input::{ObjectInput, object_id};
pub(crate) use read_timeout::ReadTimeout;
pub(crate) use rendering::RenderArguments;
pub(crate) use selection::Selection;
pub(crate) use values::{ValueArguments, digest_of_files, secret_values};
