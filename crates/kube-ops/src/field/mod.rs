//! Paths to the fields of an object, and the server's record of who holds each.

mod path;
mod set;

pub use path::{FieldPath, InvalidPath, Step};
pub use set::{FieldSet, Manager, PATCH_MANAGER_PREFIX};
pub(crate) use set::{ListShape, step_of};
