//! A parsed template, and how Go shows its parts in errors.

use std::sync::Arc;

use super::{Number, Source, Span};
use crate::{Function, Str};

/// A file's own text, or one of its definitions.
pub(crate) struct Tree {
    pub(crate) name: Str,
    pub(crate) source: Arc<Source>,
    pub(crate) body: Block,
    /// Nothing but white space and comments.
    pub(crate) is_blank: bool,
}

pub(crate) type Block = Box<[Statement]>;

pub(crate) enum Statement {
    Text(Span),
    Action(Pipeline),
    Conditional(Box<Conditional>),
    Range(Box<Range>),
    Call(Box<Call>),
    Break,
    Continue,
}

/// An `if` or a `with`, with its whole chain of `else if` or `else with`.
pub(crate) struct Conditional {
    pub(crate) sets_dot: bool,
    pub(crate) branches: Vec<(Pipeline, Block)>,
    pub(crate) otherwise: Block,
}

pub(crate) struct Range {
    pub(crate) pipeline: Pipeline,
    pub(crate) body: Block,
    pub(crate) otherwise: Block,
}

/// `{{template "name" argument}}`.
pub(crate) struct Call {
    pub(crate) position: usize,
    pub(crate) name: Str,
    pub(crate) argument: Option<Pipeline>,
}

/// A variable's name, as a number that is unique within its tree.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Symbol(pub(super) usize);

impl Symbol {
    /// `$`.
    pub(crate) const ROOT: Self = Self(0);
}

pub(crate) struct Pipeline {
    pub(crate) position: usize,
    pub(crate) variables: Box<[(Symbol, Span)]>,
    /// `=` rather than `:=`.
    pub(crate) assigns: bool,
    pub(crate) commands: Box<[Command]>,
}

pub(crate) struct Command {
    pub(crate) callee: Term,
    pub(crate) arguments: Box<[Term]>,
}

/// A word of a command, such as `$x.a.b`: a head, then any fields.
pub(crate) struct Term {
    pub(crate) head: Head,
    /// Empty for the dot that `.a` implies.
    pub(crate) head_span: Span,
    /// Each with its dot.
    pub(crate) fields: Span,
}

pub(crate) enum Head {
    Dot,
    Nil,
    Bool(bool),
    Number(Box<Number>),
    String(Str),
    Variable(Symbol),
    Function(&'static Function),
    Group(Box<Pipeline>),
}

impl Pipeline {
    pub(crate) fn show(&self, source: &Source) -> String {
        let variables: Vec<_> = self
            .variables
            .iter()
            .map(|(_, span)| source.show(*span))
            .collect();
        let commands: Vec<_> = self
            .commands
            .iter()
            .map(|command| command.show(source))
            .collect();
        let operator = match (variables.is_empty(), self.assigns) {
            (true, _) => "",
            (false, true) => " = ",
            (false, false) => " := ",
        };
        variables.join(", ") + operator + &commands.join(" | ")
    }
}

impl Command {
    pub(crate) fn show(&self, source: &Source) -> String {
        let terms = std::iter::once(&self.callee).chain(&self.arguments);
        terms
            .map(|term| term.show(source))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Term {
    pub(crate) fn show(&self, source: &Source) -> String {
        let fields = source.show(self.fields);
        match &self.head {
            Head::Group(pipeline) => format!("({}){fields}", pipeline.show(source)),
            _ => format!("{}{fields}", source.show(self.head_span)),
        }
    }

    /// Go places a chain at its second part.
    pub(crate) fn position(&self, source: &Source) -> usize {
        if self.fields.is_empty() {
            self.head_span.start()
        } else if self.head_span.is_empty() {
            let second_dot = memchr::memchr_iter(b'.', &source[self.fields]).nth(1);
            self.fields.start() + second_dot.unwrap_or(0)
        } else {
            self.fields.start()
        }
    }
}
