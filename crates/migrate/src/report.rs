//! What a migration has to say about the configuration.

use std::{collections::BTreeSet, fmt, path::PathBuf};

use crate::file::File;

/// A remark on one line of a file, as it was before the migration.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub path: PathBuf,
    pub line: usize,
    pub message: String,
}

impl Finding {
    pub(crate) fn new(file: &File, at: usize, message: String) -> Self {
        Self {
            path: file.path.clone(),
            line: file.line(at),
            message,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path.display(), self.line, self.message)
    }
}

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) converted: usize,
    /// One finding for each resource of the old providers that stays.
    pub(crate) left: BTreeSet<Finding>,
    pub(crate) notes: BTreeSet<Finding>,
}
