//! Rust types that stand for Terraform values.

mod collections;
mod decoder;
mod field;
mod partial;
mod scalars;

use anyhow::{Result, anyhow};

pub use decoder::Decoder;
pub use field::Field;
pub use partial::Partial;
pub use scalars::Parsed;

use crate::schema::{Nesting, Shape, apply_defaults};
use crate::value::{Members, Value};

/// A type that an attribute can have. Derive it: see [`Model`](derive@crate::Model).
pub trait Model: Sized + Send + Sync + 'static {
    /// Whether an argument of this type may be left out.
    #[doc(hidden)]
    const NULLABLE: bool = false;

    #[doc(hidden)]
    const CHOICES: &'static [&'static str] = &[];

    #[doc(hidden)]
    fn shape() -> Shape;

    /// What null reads as, if it is allowed.
    #[doc(hidden)]
    fn null() -> Option<Self> {
        None
    }

    /// Reads a value that is itself neither null nor unknown, though its parts may be. There is no
    /// result if a part is unknown, or if it is invalid, which is then reported to `decoder`.
    #[doc(hidden)]
    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self>;

    #[doc(hidden)]
    fn encode(&self) -> Value;
}

/// A struct whose fields are attributes.
pub trait Object: Model {
    /// The struct's doc comment.
    const DESCRIPTION: &'static str;

    /// Reads plain JSON as if it were configuration: defaults apply and values are validated.
    fn from_json(json: serde_json::Value) -> Result<Self> {
        let attributes = Self::shape().into_attributes();
        let mut names = json.as_object().into_iter().flat_map(serde_json::Map::keys);
        if let Some(stray) =
            names.find(|name| attributes.iter().all(|attribute| attribute.name != *name))
        {
            return Err(anyhow!("There is no attribute named `{stray}`"));
        }
        let mut value = Value::from(&json);
        apply_defaults(&attributes, &mut value);
        Decoder::for_configuration().whole(&value)
    }

    /// Whether Terraform would see no difference between the two.
    fn equals(&self, other: &Self) -> bool {
        self.encode() == other.encode()
    }

    /// The struct's type as Terraform writes it in JSON, such as `["object", {"name": "string"}]`.
    fn attribute_types() -> serde_json::Value {
        serde_json::to_value(Self::shape().to_type()).unwrap_or_default()
    }
}

impl Model for () {
    fn shape() -> Shape {
        Shape::Nested(Nesting::Single, Vec::new())
    }

    fn decode(_: &Value, _: &mut Decoder) -> Option<Self> {
        Some(())
    }

    fn encode(&self) -> Value {
        Value::Map(Members::new())
    }
}

impl Object for () {
    const DESCRIPTION: &'static str = "";
}

#[cfg(test)]
pub(crate) mod tests;
