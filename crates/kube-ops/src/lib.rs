//! Applies, compares, awaits and deletes sets of Kubernetes objects.
//!
//! A [`Cluster`] is a lazy, shared connection, and a [`Session`] is one operation on it.

mod cluster;
mod connection;
mod discovery;
mod error;
mod field;
mod object;
mod patch;
mod request;
mod session;
mod status;

pub use cluster::Cluster;
pub use connection::{Exec, Settings};
pub use discovery::Version;
pub use error::{Error, Result};
pub use field::{FieldPath, FieldSet, InvalidPath, Manager, PATCH_MANAGER_PREFIX, Step};
pub use object::{
    Document, InvalidObject, InvalidQuantity, Object, ObjectRef, ParseError, Quantity,
    parse_documents, parse_duration, parse_objects, same_meaning,
};
pub use patch::{FieldPatch, Hold, Parting, PatchError, Taken};
pub use request::{Patch, Query};
pub use session::Session;
pub use status::{Cause, Status};
