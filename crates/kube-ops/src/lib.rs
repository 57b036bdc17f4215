//! Applies, compares, awaits and deletes sets of Kubernetes objects, and patches the objects of others.
//!
//! Each verb is a function that takes a [`kube_client::Session`]. Between calls, the caller keeps an [`Inventory`].
//!
//! ```no_run
//! # async fn example(session: &kube_client::Session) -> Result<(), Box<dyn std::error::Error>> {
//! use kube_ops::{Inventory, ObjectSet, Owner, Rules, Wait};
//!
//! let set = ObjectSet {
//!     objects: kube_ops::parse_objects("{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}")?,
//!     namespace: "shop".to_owned(),
//!     owner: Owner::unmarked("example"),
//! };
//! let mut outcome = kube_ops::apply(session, &set, &Inventory::default(), &Rules::default()).await;
//! outcome.result()?;
//! kube_ops::wait(session, &outcome, &Wait::default()).await?;
//! kube_ops::finish(session, &mut outcome, &set, &Rules::default()).await?;
//! # Ok(()) }
//! ```

mod apply;
mod changes;
mod delete;
mod diff;
mod digest;
mod dry_run;
mod error;
mod field_path;
mod listing;
mod managed_fields;
mod object;
pub mod patch;
mod progress;
mod set;
mod wait;
mod write;

pub use apply::{Prepared, apply, check, finish, mark_unfinished, past_own_webhooks, prepare};
pub use changes::{Changes, Fate, Field};
pub use delete::{Reason, Version, data_in, delete, delete_and_wait, delete_object};
pub use diff::{
    Declared, Detail, Difference, Drift, Finding, PartialDrift, declares_claims, find_marked,
    read_metadata, shrunk_claims,
};
pub use digest::digest;
pub use dry_run::{DryRun, dry_run};
pub use error::{Error, Result};
pub use field_path::{FieldPath, InvalidPath, Step};
pub use listing::listing;
pub use managed_fields::{FieldSet, Manager, PATCH_MANAGER_PREFIX};
pub use object::{
    Document, InvalidObject, InvalidQuantity, Object, ObjectIndex, ParseError, Quantity,
    parse_documents, parse_objects, references, take_secret_data,
};
pub use set::{
    Action, Change, IgnoredField, Inventory, Mark, ObjectSet, Outcome, Owner, RELEASED, Rules,
};
pub use wait::{
    Condition, ContainerLog, Readiness, Verdict, Wait, WaitFor, logs, readiness, wait, wait_for,
};
