//! Programs, processes and folders.

mod files;
mod janitor;
mod output;
mod process;
mod program;

pub(crate) use files::{entries_of, read_tree, write_file};
pub(crate) use janitor::lasting_file;
pub use janitor::scratch;
pub use output::Output;
pub(crate) use process::Group;
pub use process::{Process, run};
pub(crate) use program::tools;
pub use program::{Program, repository_root};
