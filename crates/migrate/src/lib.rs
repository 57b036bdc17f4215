//! Rewrites Terraform modules from hashicorp/helm, hashicorp/kubernetes and the kubectl providers to Windlass.
//!
//! It reads only the configuration. What it cannot convert exactly stays as it is, and is listed with the reason.
//!
//! ```no_run
//! use migrate::{Depth, Migration};
//!
//! let migration = Migration::plan("infrastructure".as_ref(), Depth::Module)?;
//! print!("{}", migration.diff());
//! for finding in migration.left() {
//!     println!("{finding}");
//! }
//! migration.write()?;
//! # Ok::<(), migrate::Error>(())
//! ```

mod command;
mod diff;
mod error;
mod file;
mod group;
mod migration;
mod providers;
mod references;
mod report;
mod resources;
mod syntax;
mod tree;

pub use command::run;
pub use error::Error;
pub use migration::Migration;
pub use report::Finding;
pub use resources::{METADATA_PATCH_MANAGER, UNCHANGED_HELM_ARGUMENTS};
pub use tree::Depth;
