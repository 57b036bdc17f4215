//! The state of one template while it runs.

use super::Renderer;
use crate::buffer::Buffer;

use crate::syntax::{Call, Command, Pipeline, Source, Span, Symbol, Term, Tree};
use crate::{Element, Error, Frame, Result, Value, limits};

/// A value as Go's evaluator holds it.
///
/// An element fresh out of a `map[string]any` or `[]any` is still inside its interface, and a
/// pipeline takes it out. The difference shows with nil: `.missing.key` is an error, while
/// `(.missing).key` is not.
#[derive(Clone, Default)]
pub(super) struct Operand {
    pub(super) value: Value,
    pub(super) in_interface: bool,
}

impl Operand {
    pub(super) fn element(value: Value, element: Element) -> Self {
        Self {
            value,
            in_interface: element == Element::Any,
        }
    }

    /// Not even nil: what Go calls an invalid value.
    pub(super) fn is_absent(&self) -> bool {
        self.value.is_nil() && !self.in_interface
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self {
            value,
            in_interface: false,
        }
    }
}

/// The part of a template that an error points to.
#[derive(Clone, Copy)]
pub(super) enum Place<'t> {
    Span(Span),
    Term(&'t Term),
    Command(&'t Command),
    Pipeline(&'t Pipeline),
    Call(&'t Call),
}

impl Place<'_> {
    fn describe(self, source: &Source) -> (usize, String) {
        match self {
            Self::Span(span) => (span.start(), source.show(span).chars().take(80).collect()),
            Self::Term(term) => (term.position(source), term.show(source)),
            Self::Command(command) => (command.callee.head_span.start(), command.show(source)),
            Self::Pipeline(pipeline) => (pipeline.position, pipeline.show(source)),
            Self::Call(call) => {
                let argument = call
                    .argument
                    .as_ref()
                    .map(|argument| format!(" {}", argument.show(source)));
                (
                    call.position,
                    format!(
                        "{{{{template {}{}}}}}",
                        source.quote(&call.name),
                        argument.unwrap_or_default()
                    ),
                )
            }
        }
    }
}

pub(super) struct Execution<'t, 'a> {
    pub(super) renderer: &'t mut Renderer<'a>,
    pub(super) source: &'t Source,
    pub(super) output: &'t mut Buffer,
    /// Looked up by name while running, as in Go: `and` and `or` can skip a declaration.
    pub(super) variables: Vec<(Symbol, Operand)>,
    /// The last place reached, which is where Go reports any error.
    pub(super) place: Place<'t>,
    pub(super) culprit: Culprit,
}

/// Who raised the error that is on its way out.
pub(super) enum Culprit {
    Template,
    Function(&'static str),
    /// A template called with `template`, which has already said where.
    Callee,
}

impl<'t, 'a> Execution<'t, 'a> {
    pub(super) fn run(
        renderer: &'t mut Renderer<'a>,
        tree: &'t Tree,
        dot: &Operand,
        output: &'t mut Buffer,
    ) -> Result<()> {
        let mut execution = Self {
            renderer,
            source: &tree.source,
            output,
            variables: vec![(Symbol::ROOT, dot.clone())],
            place: Place::Span(Span::default()),
            culprit: Culprit::Template,
        };
        execution
            .block(&tree.body, dot)
            .map(drop)
            .map_err(|error| execution.locate(error, tree))
    }

    #[cold]
    fn locate(&self, error: Error, tree: &Tree) -> Error {
        let function = match self.culprit {
            Culprit::Template => None,
            Culprit::Function(name) => Some(name),
            Culprit::Callee => return error,
        };
        let (position, node) = self.place.describe(self.source);
        let name = tree.name.to_text();
        let template = if name == self.source.name {
            name.into_owned()
        } else {
            self.source.excerpt(&name).to_owned()
        };
        error.in_frame(Frame {
            file: self.source.name.clone(),
            line: self.source.line(position),
            column: self.source.column(position),
            template,
            node,
            function,
        })
    }

    pub(super) fn variable(&mut self, symbol: Symbol, name: Span) -> Result<&mut Operand> {
        limits::spend(self.variables.len() / 64);
        let found = self
            .variables
            .iter_mut()
            .rfind(|(candidate, _)| *candidate == symbol);
        found
            .map(|(_, operand)| operand)
            .ok_or_else(|| Error::new(format!("undefined variable: {}", self.source.show(name))))
    }
}
