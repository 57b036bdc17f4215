//! What releases, add-ons and the template data source share: the arguments that describe a chart,
//! and the life of one release under Terraform.

mod chart;
mod naming;
mod rendering;
mod target;
mod values;
mod wanted;

pub(crate) use chart::{ChartArguments, source_error};
pub(crate) use naming::{Naming, ReleaseName};
pub(crate) use rendering::RenderArguments;
pub(crate) use target::{Target, Tracked, release_options};
pub(crate) use values::{ValueArguments, secret_values};
pub(crate) use wanted::{Failed, Held, Prior, Step, Wanted};
