//! One view of a block's body and of an object, since providers have spelt the same settings both ways.

use hcl_edit::{
    expr::{Expression, ObjectKey},
    structure::{Block, Body, Structure},
};

use super::parse::MASK;
use super::{Result, Span, label, refuse, span};

#[derive(Clone)]
pub(crate) struct Member<'a> {
    pub(crate) name: &'a str,
    pub(crate) span: Span,
    pub(crate) value: Value<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Value<'a> {
    Expression(&'a Expression),
    Block(&'a Block),
    Dynamic(&'a Block),
}

pub(crate) fn members(body: &Body) -> Vec<Member<'_>> {
    let members = body.iter().map(|structure| {
        let (name, value) = match structure {
            Structure::Attribute(attribute) => {
                (attribute.key.as_str(), Value::Expression(&attribute.value))
            }
            Structure::Block(block) if block.has_ident("dynamic") => {
                (label(block, 0), Value::Dynamic(block))
            }
            Structure::Block(block) => (block.ident.as_str(), Value::Block(block)),
        };
        Member {
            name,
            span: span(structure),
            value,
        }
    });
    members.collect()
}

/// The members of an object that is written out with literal keys, each of them once.
pub(crate) fn object_members(expression: &Expression) -> Option<Vec<Member<'_>>> {
    let members = expression.as_object()?.iter().map(|(key, value)| {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(name) => name.as_str()?,
        };
        (!name.starts_with(MASK)).then(|| Member {
            name,
            span: span(key).start..span(value.expr()).end,
            value: Value::Expression(value.expr()),
        })
    });
    members.collect()
}

/// The value of an attribute, unless it is missing or written as `null`.
pub(crate) fn find<'a>(members: &[Member<'a>], name: &str) -> Option<&'a Expression> {
    let member = members.iter().find(|member| member.name == name)?;
    member.expression().ok().filter(|value| !value.is_null())
}

impl<'a> Member<'a> {
    pub(crate) fn expression(&self) -> Result<&'a Expression> {
        match self.value {
            Value::Expression(expression) => Ok(expression),
            _ => self.refuse("is a block, where an attribute is expected"),
        }
    }

    /// The members of a block, or of an object that is written out.
    pub(crate) fn nested(&self) -> Result<Vec<Self>> {
        let nested = match self.value {
            Value::Block(block) => Some(members(&block.body)),
            Value::Expression(expression) => object_members(expression),
            Value::Dynamic(_) => None,
        };
        nested.map_or_else(
            || self.refuse("is computed, so its parts cannot be converted"),
            Ok,
        )
    }

    pub(crate) fn refuse<T>(&self, predicate: &str) -> Result<T> {
        refuse(&self.span, format!("`{}` {predicate}", self.name))
    }

    pub(crate) fn unknown<T>(&self) -> Result<T> {
        self.refuse("has no counterpart in Windlass")
    }
}
