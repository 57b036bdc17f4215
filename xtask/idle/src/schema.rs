//! Windlass's own attributes, since the CLI's work for a resource grows with their number.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use protocol::derived::{Attribute, Decoder, Members, Nesting, Shape, Type, Value};
use protocol::{Model, Object};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Named;

/// The attributes of each type that the benchmark uses, as `tofu providers schema -json` prints them.
static SCHEMAS: OnceLock<BTreeMap<String, Block>> = OnceLock::new();

#[derive(Deserialize)]
struct Block {
    attributes: BTreeMap<String, Declared>,
    nesting_mode: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "the CLI's format")]
struct Declared {
    #[serde(rename = "type")]
    plain: Option<Box<RawValue>>,
    nested_type: Option<Block>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
}

pub(crate) fn load(json: &str) -> Result<()> {
    let schemas = serde_json::from_str(json).context("Cannot read the schemas")?;
    SCHEMAS.get_or_init(|| schemas);
    Ok(())
}

/// The arguments or the outputs of the type `N`, whatever they hold.
pub(crate) struct Attributes<N, const ARE_OUTPUTS: bool>(Value, PhantomData<N>);

pub(crate) type Arguments<N> = Attributes<N, false>;
pub(crate) type Outputs<N> = Attributes<N, true>;

impl<N: Named, const ARE_OUTPUTS: bool> Default for Attributes<N, ARE_OUTPUTS> {
    fn default() -> Self {
        let blank = |shape: &Shape| match shape {
            Shape::Plain(Type::String) if ARE_OUTPUTS => Value::from(""),
            _ => Value::Null,
        };
        let attributes = Self::shape().into_attributes().into_iter();
        let blanks: Members = attributes
            .map(|it| (it.name.to_owned(), blank(&it.shape)))
            .collect();
        Self(Value::Map(blanks), PhantomData)
    }
}

impl<N: Named, const ARE_OUTPUTS: bool> Model for Attributes<N, ARE_OUTPUTS> {
    fn shape() -> Shape {
        let block = SCHEMAS.get().and_then(|schemas| schemas.get(N::NAME));
        let all = block.into_iter().flat_map(|block| &block.attributes);
        let wanted = all.filter(|(_, it)| (it.required || it.optional) != ARE_OUTPUTS);
        Shape::Nested(Nesting::Single, wanted.map(attribute).collect())
    }

    fn decode(value: &Value, _: &mut Decoder) -> Option<Self> {
        Some(Self(value.clone(), PhantomData))
    }

    fn encode(&self) -> Value {
        self.0.clone()
    }
}

impl<N: Named, const ARE_OUTPUTS: bool> Object for Attributes<N, ARE_OUTPUTS> {
    const DESCRIPTION: &'static str = "";
}

fn attribute((name, declared): (&'static String, &'static Declared)) -> Attribute {
    let plain = declared.plain.as_ref().and_then(|it| it.get().parse().ok());
    let shape = match &declared.nested_type {
        Some(block) => {
            let nesting = match block.nesting_mode.as_deref() {
                Some("list") => Nesting::List,
                Some("map") => Nesting::Map,
                _ => Nesting::Single,
            };
            Shape::Nested(nesting, block.attributes.iter().map(attribute).collect())
        }
        None => Shape::Plain(plain.unwrap_or(Type::Dynamic)),
    };
    Attribute {
        shape,
        default: (declared.optional && declared.computed).then_some(Value::Null),
        nullable: !declared.required,
        sensitive: declared.sensitive,
        write_only: declared.write_only,
        ..Attribute::of::<String>(name, "")
    }
}
