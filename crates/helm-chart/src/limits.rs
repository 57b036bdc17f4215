//! Bounds on what a chart may cost, set well above real charts. `docs/guides/chart-engine.md` lists them.

use serde_json::Value;

use crate::Error;

/// The largest packed chart.
pub const MAX_ARCHIVE_BYTES: u64 = 100 << 20;
/// Helm's own limit.
pub(crate) const MAX_FILE_BYTES: u64 = 5 << 20;
pub(crate) const MAX_SUBCHART_DEPTH: usize = 32;
pub(crate) const MAX_DEPENDENCIES: usize = 1000;
pub(crate) const MAX_SCHEMA_REFERENCES: usize = 20_000;
pub(crate) const MAX_POST_RENDERED_BYTES: u64 = 64 << 20;
const DOCUMENT_BYTES: usize = 2048;

/// An allowance of bytes that many steps draw on.
pub(crate) struct Budget {
    subject: &'static str,
    limit: usize,
    spent: usize,
}

impl Budget {
    pub(crate) fn unpacked_files() -> Self {
        Self::new("the chart's unpacked files", 192)
    }

    pub(crate) fn parsed_yaml() -> Self {
        Self::new("the parsed YAML documents", 256)
    }

    pub(crate) fn resolved_values() -> Self {
        Self::new("the values and files of the chart and its subcharts", 256)
    }

    pub(crate) fn parsed_templates() -> Self {
        Self::new("the parsed templates", 256)
    }

    pub(crate) fn rendered_text() -> Self {
        Self::new("the templates' outputs", 64)
    }

    fn new(subject: &'static str, mebibytes: usize) -> Self {
        Self {
            subject,
            limit: mebibytes << 20,
            spent: 0,
        }
    }

    pub(crate) fn remaining(&self) -> usize {
        self.limit.saturating_sub(self.spent)
    }

    /// Draws for a parsed document. Even an empty one costs something, which bounds their number.
    pub(crate) fn spend_on(&mut self, document: &Value, file: &str) -> Result<(), Error> {
        self.spend(
            DOCUMENT_BYTES + file.len() + go_yaml::footprint(document),
            file,
        )
    }

    /// Draws `bytes`, blaming `file` if that is too much.
    pub(crate) fn spend(&mut self, bytes: usize, file: &str) -> Result<(), Error> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > self.limit {
            return Err(Error::file(
                file,
                format!(
                    "{} exceed the limit of {} MiB",
                    self.subject,
                    self.limit >> 20
                ),
            ));
        }
        Ok(())
    }
}
