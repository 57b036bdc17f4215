//! Groups of arguments that several resources and data sources share.

mod chart;
mod expectation;
mod metadata;
mod naming;
mod rendering;
mod values;

pub(crate) use chart::{ChartArguments, source_error};
pub(crate) use expectation::Expectation;
pub(crate) use metadata::{Kind, Metadata, decode_text, read_part};
pub(crate) use naming::{Naming, ReleaseName};
pub(crate) use rendering::RenderArguments;
pub(crate) use values::{ValueArguments, secret_values};
