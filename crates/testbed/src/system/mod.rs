//! Programs, processes and folders.

mod janitor;
mod output;
mod process;
mod program;

pub use janitor::scratch;
pub(crate) use janitor::{lasting_file, write_file};
pub use output::Output;
pub(crate) use process::Group;
pub use process::{Process, run};
pub(crate) use program::tools;
pub use program::{Program, repository_root};
