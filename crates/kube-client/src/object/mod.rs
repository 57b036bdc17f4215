//! Objects as the server returns them, and the references that name them.

mod built_in;
mod live;
mod reference;

pub use built_in::is_built_in_group;
pub use live::{Form, LiveObject};
pub use reference::{DEFAULT_NAMESPACE, ObjectKey, ObjectRef, group_of};
