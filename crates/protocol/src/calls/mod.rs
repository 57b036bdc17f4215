//! Carries each of Terraform's calls to the resource, data source, list or function that it names.
//!
//! This is where the types of a resource end: above it, values are bytes.

mod apply;
mod data_source;
mod function;
mod list;
mod resource;

use anyhow::{Context, Result};
use bytes::Bytes;

pub(crate) use data_source::{DataSourceCalls, DataSourceHandler};
pub(crate) use function::{FunctionCalls, FunctionHandler};
pub(crate) use list::{ListCalls, ListHandler, Listed};
pub(crate) use resource::{ResourceCalls, ResourceHandler};

use crate::diagnostic::Diagnostic;
use crate::layout::Layout;
use crate::model::{Object, Partial};
use crate::path::AttributePath;
use crate::provider::Call;
use crate::report::Report;
use crate::wire;

/// A resource's state, private state and identity, as they travel.
#[derive(Clone)]
pub(crate) struct Encoded {
    pub(crate) state: Bytes,
    pub(crate) private: Bytes,
    pub(crate) identity: Option<Bytes>,
}

impl Encoded {
    pub(crate) const ABSENT: Self = Self {
        state: wire::NULL,
        private: Bytes::new(),
        identity: None,
    };
}

/// Validates a configuration: each known value, and then, if those are valid, the rules across them.
pub(crate) fn validate<A: Object>(
    layout: &Layout,
    config: &[u8],
    supports_write_only: bool,
    rules: fn(&Partial<A>, &Report) -> Result<()>,
    report: &Report,
) -> Result<()> {
    let config = layout.configuration(config, report)?;
    for argument in layout
        .arguments
        .iter()
        .filter(|argument| argument.write_only && !supports_write_only)
    {
        if !config.value.member(argument.name).is_null() {
            let detail = "This version would save the value in the plan. Use Terraform or OpenTofu 1.11 or later.";
            let summary = format!("The write-only argument {} is not supported", argument.name);
            report.error(
                Diagnostic::new(summary)
                    .detail(detail)
                    .at(AttributePath::attribute(argument.name)),
            );
        }
    }
    if report.has_errors() {
        Ok(())
    } else {
        rules(&config, report)
    }
}

/// Runs work that changes nothing, and so can be dropped at any moment.
async fn until_cancelled<P, T>(call: &Call<P>, work: impl Future<Output = Result<T>>) -> Result<T> {
    call.cancel()
        .run_until_cancelled(work)
        .await
        .context("Interrupted")?
}

#[cfg(test)]
pub(crate) mod tests;
