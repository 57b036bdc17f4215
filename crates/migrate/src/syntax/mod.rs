//! Reads and writes HCL, and knows nothing of providers.
//!
//! `hcl-edit` parses a file and gives the position of each part. Changes are replacements of those parts of the text,
//! so every other byte of the file stays as it is.

mod comments;
mod draft;
mod edits;
mod indentation;
mod member;
mod parse;
mod traversal;
mod types;

use std::ops::Range;

use hcl_edit::{expr::Expression, structure::Block};

pub(crate) use draft::{Draft, Entry, Item};
pub(crate) use edits::Edits;
pub(crate) use indentation::{indentation_at, line_start};
pub(crate) use member::{Member, Value, find, members, object_members};
pub(crate) use parse::parse;
pub(crate) use traversal::{Step, Traversal, Usage, steps_of, traversals};
pub(crate) use types::{Type, Variables, is_never_null};

/// A range of bytes in a file's text.
pub(crate) type Span = Range<usize>;

/// Why a block cannot be converted exactly, and the position of the cause.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) at: usize,
    pub(crate) reason: String,
}

pub(crate) type Result<T> = std::result::Result<T, Refusal>;

pub(crate) fn refuse<T>(span: &Span, reason: impl Into<String>) -> Result<T> {
    Err(Refusal {
        at: span.start,
        reason: reason.into(),
    })
}

pub(crate) fn span(node: &impl hcl_edit::Span) -> Span {
    node.span().unwrap_or_default()
}

pub(crate) fn label(block: &Block, index: usize) -> &str {
    block.labels.get(index).map_or("", |label| label.as_str())
}

/// The text that Terraform makes of a literal string, number or boolean.
pub(crate) fn literal(expression: &Expression) -> Option<String> {
    match expression {
        Expression::String(text) => Some(text.value().clone()),
        Expression::Number(number) => Some(number.value().to_string()),
        Expression::Bool(flag) => Some(flag.value().to_string()),
        _ => None,
    }
}

/// Whether an expression is written as `false` or `null`.
pub(crate) fn is_off(expression: &Expression) -> bool {
    expression.is_null() || literal(expression).is_some_and(|text| text == "false")
}

/// A string literal.
pub(crate) fn quote(text: &str) -> String {
    Expression::from(text).to_string()
}
