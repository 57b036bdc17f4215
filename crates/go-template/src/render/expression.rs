//! Evaluates pipelines, terms and fields.

use bstr::ByteSlice;

use super::MissingKey;
use super::call::Arguments;
use super::execution::{Execution, Operand, Place};

use crate::go::quote::quoted;
use crate::syntax::{Command, Head, Pipeline, Source, Term};
use crate::{Error, Result, Value, limits};

impl<'t> Execution<'t, '_> {
    pub(super) fn pipeline(&mut self, pipeline: &'t Pipeline, dot: &Operand) -> Result<Value> {
        self.place = Place::Pipeline(pipeline);
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(self.command(command, piped, dot)?);
        }
        let value = piped.unwrap_or_default();
        for &(symbol, name) in &pipeline.variables {
            if pipeline.assigns {
                *self.variable(symbol, name)? = value.clone().into();
            } else {
                self.variables.push((symbol, value.clone().into()));
            }
        }
        Ok(value)
    }

    fn command(
        &mut self,
        command: &'t Command,
        piped: Option<Value>,
        dot: &Operand,
    ) -> Result<Value> {
        let Command { callee, arguments } = command;
        let arguments = Arguments {
            terms: arguments,
            piped,
        };
        if !callee.fields.is_empty() {
            return Ok(self.chain(callee, arguments, dot)?.value);
        }
        match &callee.head {
            Head::Function(function) => {
                self.place = Place::Span(callee.head_span);
                let name = &self.source[callee.head_span];
                self.call(
                    function,
                    name,
                    None,
                    arguments,
                    Place::Command(command),
                    dot,
                )
            }
            Head::Group(group) if !arguments.is_empty() => {
                Err(not_a_function(&group.show(self.source)))
            }
            _ if !arguments.is_empty() => {
                self.place = Place::Term(callee);
                Err(not_a_function(&callee.show(self.source)))
            }
            _ => Ok(self.term(callee, dot)?.value),
        }
    }

    /// Evaluates a term that is given no arguments.
    pub(super) fn term(&mut self, term: &'t Term, dot: &Operand) -> Result<Operand> {
        if term.fields.is_empty() {
            self.head(term, dot)
        } else {
            self.chain(term, Arguments::NONE, dot)
        }
    }

    fn head(&mut self, term: &'t Term, dot: &Operand) -> Result<Operand> {
        self.place = Place::Term(term);
        limits::spend(1);
        let value = match &term.head {
            Head::Dot => return Ok(dot.clone()),
            Head::Variable(symbol) => return self.variable(*symbol, term.head_span).cloned(),
            Head::Nil => return Err(Error::new("nil is not a command")),
            Head::Bool(truth) => Value::Bool(*truth),
            Head::Number(number) => number
                .untyped()
                .ok_or_else(|| Error::new(format!("{} overflows int", term.show(self.source))))?,
            Head::String(text) => text.clone().into(),
            Head::Group(pipeline) => limits::with_stack(|| self.pipeline(pipeline, dot))?,
            Head::Function(function) => {
                self.place = Place::Span(term.head_span);
                self.call(
                    function,
                    &self.source[term.head_span],
                    None,
                    Arguments::NONE,
                    self.place,
                    dot,
                )?
            }
        };
        Ok(value.into())
    }

    /// Evaluates `head.a.b`. The arguments are for the last field.
    fn chain(
        &mut self,
        term: &'t Term,
        arguments: Arguments<'t>,
        dot: &Operand,
    ) -> Result<Operand> {
        let mut receiver = self.head(term, dot)?;
        let mut path = &self.source[term.fields][1..];
        limits::spend(path.len() / 8);
        while let Some(end) = path.iter().position(|&byte| byte == b'.') {
            receiver = self.field(term, receiver, &path[..end], Arguments::NONE, dot)?;
            path = &path[end + 1..];
        }
        self.field(term, receiver, path, arguments, dot)
    }

    fn field(
        &mut self,
        term: &'t Term,
        receiver: Operand,
        name: &[u8],
        arguments: Arguments<'t>,
        dot: &Operand,
    ) -> Result<Operand> {
        if let Some(method) = receiver.value.method(name) {
            return self
                .call(
                    method,
                    name,
                    Some(receiver.value),
                    arguments,
                    Place::Term(term),
                    dot,
                )
                .map(Operand::from);
        }
        let missing_key = self.renderer.missing_key;
        if let Value::Map(map) = &receiver.value
            && arguments.is_empty()
        {
            let element = map.go_type().element;
            return match (map.get(name), missing_key) {
                (Some(value), _) => Ok(Operand::element(value, element)),
                (None, MissingKey::Zero) => Ok(Operand::element(element.zero(), element)),
                (None, MissingKey::Invalid) => Ok(Operand::default()),
                (None, MissingKey::Error) => Err(Error::new(format!(
                    "map has no entry for key {}",
                    self.source.quote(name)
                ))),
            };
        }
        if receiver.is_absent() && missing_key != MissingKey::Error {
            return Ok(receiver);
        }
        struct_field(
            self.source,
            &receiver,
            &name.to_str_lossy(),
            !arguments.is_empty(),
        )
        .map(Operand::from)
        .map_err(Error::new)
    }
}

/// The field of a struct, or why `receiver` has no such thing.
fn struct_field(
    source: &Source,
    receiver: &Operand,
    name: &str,
    has_arguments: bool,
) -> Result<Value, String> {
    let type_name = if receiver.in_interface {
        "interface {}"
    } else {
        receiver.value.type_name()
    };
    let shown = source.excerpt(name);
    match &receiver.value {
        _ if receiver.is_absent() => Err(format!("nil data; no entry for key {}", quoted(shown))),
        Value::Nil => Err(format!("nil pointer evaluating {type_name}.{shown}")),
        Value::Map(_) => Err(format!("{shown} is not a method but has arguments")),
        Value::Object(object) if let Some(value) = object.field(name) => {
            if !name.starts_with(char::is_uppercase) {
                Err(format!(
                    "{shown} is an unexported field of struct type {type_name}"
                ))
            } else if has_arguments {
                Err(format!(
                    "{shown} has arguments but cannot be invoked as function"
                ))
            } else {
                Ok(value)
            }
        }
        _ => Err(format!("can't evaluate field {shown} in type {type_name}")),
    }
}

fn not_a_function(shown: &str) -> Error {
    Error::new(format!("can't give argument to non-function {shown}"))
}
