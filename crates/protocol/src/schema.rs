//! What a model declares about its attributes.

use std::fmt::Write;

use crate::model::Model;
use crate::report::Report;
use crate::value::{Type, Value};

/// The type of an attribute, with the declarations of the attributes nested in it.
#[derive(Clone, Debug)]
pub enum Shape {
    Plain(Type),
    Nested(Nesting, Vec<Attribute>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Single,
    List,
    Map,
}

#[derive(Clone, Debug)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "the marks are independent of each other"
)]
pub struct Attribute {
    pub name: &'static str,
    pub description: &'static str,
    pub shape: Shape,
    /// The strings that are allowed, where they are few.
    pub choices: &'static [&'static str],
    /// The numbers that are allowed, in words.
    pub range: Option<&'static str>,
    pub default: Option<Value>,
    pub nullable: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub forces_replacement: bool,
    pub stable: bool,
}

impl Nesting {
    fn around(self, element: Type) -> Type {
        match self {
            Self::Single => element,
            Self::List => Type::List(Box::new(element)),
            Self::Map => Type::Map(Box::new(element)),
        }
    }
}

impl Shape {
    /// The shape of a list or a map of these.
    pub(crate) fn collected(self, nesting: Nesting) -> Self {
        match self {
            Self::Nested(Nesting::Single, attributes) => Self::Nested(nesting, attributes),
            other => Self::Plain(nesting.around(other.to_type())),
        }
    }

    pub(crate) fn to_type(&self) -> Type {
        match self {
            Self::Plain(plain) => plain.clone(),
            Self::Nested(nesting, attributes) => nesting.around(object_type(attributes)),
        }
    }

    pub fn into_attributes(self) -> Vec<Attribute> {
        match self {
            Self::Plain(_) => Vec::new(),
            Self::Nested(_, attributes) => attributes,
        }
    }
}

impl Attribute {
    /// An attribute of type `T` with no marks.
    pub fn of<T: Model>(name: &'static str, description: &'static str) -> Self {
        Self {
            name,
            description,
            shape: T::shape(),
            choices: T::CHOICES,
            range: None,
            default: None,
            nullable: T::NULLABLE,
            sensitive: false,
            write_only: false,
            forces_replacement: false,
            stable: false,
        }
    }

    pub(crate) fn is_required(&self) -> bool {
        !self.nullable && self.default.is_none()
    }

    /// The description of an argument, followed by what its marks mean for the user.
    pub(crate) fn documentation(&self) -> String {
        let mut text = self.description.to_owned();
        if text.is_empty() {
            return text;
        }
        if !self.choices.is_empty() {
            _ = write!(text, " Allowed values: {}.", listed(self.choices));
        }
        if let Some(range) = self.range {
            _ = write!(text, " Must be {range}.");
        }
        if let Some(default) = self
            .default
            .as_ref()
            .and_then(Value::to_json)
            .filter(|json| !json.is_object() && !json.is_null())
        {
            _ = write!(text, " Defaults to `{default}`.");
        }
        if self.forces_replacement {
            text.push_str(" Changing it replaces the resource.");
        }
        text
    }

    /// Whether going from `prior` to `planned` changes something that forces a replacement.
    pub(crate) fn is_replaced(&self, prior: &Value, planned: &Value, differs: Differs) -> bool {
        if self.forces_replacement {
            return differs(planned, prior);
        }
        let Shape::Nested(nesting, attributes) = &self.shape else {
            return false;
        };
        let within = |prior: &Value, planned: &Value| {
            attributes.iter().any(|inner| {
                inner.is_replaced(
                    prior.member(inner.name),
                    planned.member(inner.name),
                    differs,
                )
            })
        };
        match nesting {
            _ if *planned == Value::Unknown => within(&Value::Null, planned),
            Nesting::Single => within(prior, planned),
            Nesting::List => (0..prior.children().count().max(planned.children().count()))
                .any(|index| within(prior.element(index), planned.element(index))),
            Nesting::Map => keys(prior)
                .chain(keys(planned))
                .any(|key| within(prior.member(key), planned.member(key))),
        }
    }
}

/// Compares a planned value with its prior one.
pub(crate) type Differs = fn(&Value, &Value) -> bool;

fn keys(value: &Value) -> impl Iterator<Item = &String> {
    let members = if let Value::Map(members) = value {
        Some(members)
    } else {
        None
    };
    members.into_iter().flat_map(|members| members.keys())
}

pub(crate) fn listed(choices: &[&str]) -> String {
    choices
        .iter()
        .map(|choice| format!("`{choice}`"))
        .collect::<Vec<_>>()
        .join(", ")
}

pub(crate) fn object_type<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Type {
    let members = attributes
        .into_iter()
        .map(|attribute| (attribute.name.to_owned(), attribute.shape.to_type()));
    Type::Object(members.collect())
}

/// Puts its default in place of each attribute of `object` that is null, at any depth.
pub(crate) fn apply_defaults(attributes: &[Attribute], object: &mut Value) {
    let Value::Map(members) = object else { return };
    for attribute in attributes {
        let member = members
            .entry(attribute.name.to_owned())
            .or_insert(Value::Null);
        if let Some(default) = attribute.default.as_ref().filter(|_| member.is_null()) {
            member.clone_from(default);
        }
        match (&attribute.shape, member) {
            (Shape::Nested(Nesting::Single, inner), member) => apply_defaults(inner, member),
            (Shape::Nested(_, inner), Value::List(elements)) => {
                for element in elements {
                    apply_defaults(inner, element);
                }
            }
            (Shape::Nested(_, inner), Value::Map(entries)) => {
                for entry in entries.values_mut() {
                    apply_defaults(inner, entry);
                }
            }
            _ => {}
        }
    }
}

/// Registers the scalars in the sensitive and write-only attributes of `object`, at any depth.
pub(crate) fn register_secrets(attributes: &[Attribute], object: &Value, report: &Report) {
    for attribute in attributes {
        let member = object.member(attribute.name);
        match &attribute.shape {
            _ if attribute.sensitive || attribute.write_only => report.secrets_in_value(member),
            Shape::Plain(_) => {}
            Shape::Nested(Nesting::Single, inner) => register_secrets(inner, member, report),
            Shape::Nested(_, inner) => member
                .children()
                .for_each(|child| register_secrets(inner, child, report)),
        }
    }
}
