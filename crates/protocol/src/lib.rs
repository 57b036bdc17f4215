//! Terraform's plugin protocol 6, behind plain Rust types.
//!
//! A provider is a [`Server`] with [`Resource`]s, [`DataSource`]s, [`List`]s and [`Function`]s. Each
//! declares its attributes once, as the fields of structs that derive [`Model`](derive@Model); the schema,
//! decoding, validation, defaults and the plan follow from that.
//!
//! ```
//! use protocol::{Model, Object};
//!
//! /// A greeting.
//! #[derive(Model)]
//! struct Arguments {
//!     /// Who is greeted.
//!     #[attribute(forces_replacement)]
//!     name: String,
//!     /// How many times.
//!     #[attribute(default = 1, range = 1..=3)]
//!     times: u8,
//! }
//!
//! let arguments = Arguments::from_json(serde_json::json!({ "name": "world" }))?;
//! assert_eq!(arguments.times, 1);
//! # anyhow::Ok(())
//! ```

#[cfg(test)]
extern crate self as protocol;

mod calls;
mod diagnostic;
mod function;
mod layout;
mod list;
mod logging;
mod model;
mod path;
mod plan;
mod private;
mod provider;
mod report;
mod resource;
mod schema;
mod secrets;
mod server;
mod value;
mod wire;

pub use diagnostic::{At, Diagnostic};
pub use function::Function;
pub use list::List;
pub use model::{Field, Model, Object, Parsed, Partial};
pub use path::AttributePath;
pub use plan::Plan;
pub use private::Private;
pub use protocol_derive::Model;
pub use provider::{Call, Provider};
pub use report::Report;
pub use resource::{Change, DataSource, Moved, Presence, Resource, State};
pub use server::Server;

/// What the code written by the derive refers to.
#[doc(hidden)]
pub mod derived {
    pub use crate::model::Decoder;
    pub use crate::schema::{Attribute, Nesting, Shape};
    pub use crate::value::{Members, Type, Value};
}
