//! Go's `text/template` with the Sprig 3.3 functions, exact down to the text of its errors, which
//! however quote no value.
//!
//! ```
//! let data = serde_json::json!({ "ports": [80, 443] });
//! let text = go_template::render("ports", r#"{{ .ports | join ", " | quote }}"#, &data)?;
//! assert_eq!(text, r#""80, 443""#);
//! # Ok::<(), go_template::Error>(())
//! ```
//!
//! A [`Template`] is parsed once against a table of [`Functions`] and may be shared between
//! threads. A [`Renderer`] runs a set of [`Templates`] on [`Value`]s, within the [`limits`].

mod buffer;
mod error;
mod fmt;
mod function;
mod functions;
mod go;
pub mod json;
pub mod limits;
mod render;
mod syntax;
mod template;
mod value;
mod volatility;

use std::sync::LazyLock;

pub use error::{Error, ErrorKind, Frame};
pub use function::{Function, Functions, Param};
pub use go::regexp::regex_source;
pub use json::Integers;
pub use render::{Host, MissingKey, Renderer};
pub use template::{Template, Templates};
pub use value::{Element, List, Map, Object, Record, Str, Type, Value, types};
pub use volatility::fix_chance;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

static SPRIG: LazyLock<Functions> = LazyLock::new(Functions::sprig);

/// Renders one template with Sprig on JSON data, whose integers become Go's `int`.
pub fn render(name: &str, text: &str, data: &serde_json::Value) -> Result<String> {
    let mut templates = Templates::default();
    templates.add(&Template::parse(name, text.as_bytes(), &SPRIG)?);
    let data = Value::from_json(data, Integers::Int);
    let output = Renderer::new(&templates, &SPRIG).render(name, &data)?;
    String::from_utf8(output)
        .map_err(|_| Error::new(format!("template: {name}: the output is not UTF-8 text")))
}

/// Finds the faults that [`render`] would report before it looks at any data.
pub fn check_syntax(name: &str, text: &str) -> Result<()> {
    Template::parse(name, text.as_bytes(), &SPRIG).map(drop)
}
