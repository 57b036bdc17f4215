//! From a template's text to its trees.

mod cursor;
mod lexer;
mod literal;
mod parser;
mod pipeline;
mod source;
mod tree;

pub(crate) use literal::Number;
pub(crate) use parser::parse;
pub(crate) use source::{Origin, Source, Span};
pub(crate) use tree::{
    Block, Call, Command, Conditional, Head, Pipeline, Range, Statement, Symbol, Term, Tree,
};
