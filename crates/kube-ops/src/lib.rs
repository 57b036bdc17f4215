//! Applies, compares, awaits and deletes sets of Kubernetes objects.
//!
//! A [`Cluster`] is a lazy, shared connection, and a [`Session`] is one operation on it. The verbs for an
//! [`ObjectSet`] are [`Session::apply`], [`Session::wait`], [`Session::survey`], [`Session::rehearse`] and
//! [`Session::remove`]. Between operations the caller keeps an [`Inventory`].

mod apply;
mod cluster;
mod connection;
mod discovery;
mod drift;
mod error;
mod field;
mod listing;
mod object;
mod patch;
mod preview;
mod remove;
mod request;
mod session;
mod set;
mod status;
mod wait;

pub use apply::{Prepared, Rehearsal};
pub use cluster::Cluster;
pub use connection::{Exec, Settings};
pub use discovery::Version;
pub use drift::{Declared, Difference, Drift, Finding, Survey};
pub use error::{Error, Result};
pub use field::{FieldPath, FieldSet, InvalidPath, Manager, PATCH_MANAGER_PREFIX, Step};
pub use listing::listing;
pub use object::{
    DEFAULT_NAMESPACE, Document, InvalidObject, InvalidQuantity, Object, ObjectRef, ParseError,
    Quantity, parse_documents, parse_duration, parse_objects, same_meaning,
};
pub use patch::{FieldPatch, Hold, Parting, PatchError, Taken};
pub use preview::{Detail, Preview};
pub use request::{Patch, Query};
pub use session::Session;
pub use set::{Action, Change, IgnoredField, Inventory, ObjectSet, Outcome, Owner, Rules, digest};
pub use status::{Cause, Status};
pub use wait::{Readiness, Test, Verdict, Wait, WaitFor, readiness};
