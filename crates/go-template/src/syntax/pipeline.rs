//! Parses pipelines, down to their terms.

use std::collections::BTreeMap;

use super::lexer::{Keyword, Kind, Token};
use super::parser::Parser;
use super::{Command, Head, Number, Pipeline, Span, Symbol, Term};
use crate::Result;

/// The variables of the tree being parsed.
#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Each name's symbol, and how many of its declarations are in force.
    names: BTreeMap<&'a [u8], (Symbol, usize)>,
    declared: Vec<&'a [u8]>,
}

impl<'a> Scope<'a> {
    fn declare(&mut self, name: &'a [u8]) -> Symbol {
        let symbol = if name == b"$" {
            Symbol::ROOT
        } else {
            Symbol(self.names.len() + 1)
        };
        let (symbol, declarations) = self.names.entry(name).or_insert((symbol, 0));
        *declarations += 1;
        self.declared.push(name);
        *symbol
    }

    fn find(&self, name: &[u8]) -> Option<Symbol> {
        if name == b"$" {
            return Some(Symbol::ROOT);
        }
        self.names
            .get(name)
            .filter(|(_, declarations)| *declarations > 0)
            .map(|(symbol, _)| *symbol)
    }

    pub(super) fn mark(&self) -> usize {
        self.declared.len()
    }

    /// Forgets the declarations made since `mark`.
    pub(super) fn leave(&mut self, mark: usize) {
        for name in self.declared.drain(mark..) {
            self.names
                .entry(name)
                .and_modify(|(_, declarations)| *declarations -= 1);
        }
    }
}

impl Parser<'_> {
    pub(super) fn pipeline(&mut self, context: &str, end: Kind) -> Result<Pipeline> {
        let position = self.tokens.peek_word().span.start();
        let mut variables = Vec::new();
        let assigns = self.declarations(context, &mut variables)?;
        let mut commands = Vec::with_capacity(1);
        while !self.tokens.accept(end) {
            let Some(callee) = self.term()? else {
                let token = self.tokens.next();
                return Err(self.tokens.unexpected(token, context));
            };
            commands.push(Command {
                callee,
                arguments: self.arguments()?,
            });
        }
        if commands.is_empty() {
            return Err(self.tokens.error(format!("missing value for {context}")));
        }
        if let Some(index) = commands[1..]
            .iter()
            .position(|command| is_constant(&command.callee))
        {
            return Err(self.tokens.error(format!(
                "non executable command in pipeline stage {}",
                index + 2
            )));
        }
        Ok(Pipeline {
            position,
            variables: variables.into(),
            assigns,
            commands: commands.into(),
        })
    }

    /// Reads `$x :=`, `$x =` or a range's `$i, $x :=`, and says whether it was an assignment.
    fn declarations(&mut self, context: &str, variables: &mut Vec<(Symbol, Span)>) -> Result<bool> {
        while self.tokens.peek_word().kind == Kind::Variable {
            let variable = self.tokens.next();
            let adjacent = self.tokens.peek();
            let operator = self.tokens.peek_word().kind;
            if !matches!(operator, Kind::Assign | Kind::Declare | Kind::Comma) {
                if adjacent.kind == Kind::Space {
                    self.tokens.put_back(adjacent);
                }
                self.tokens.put_back(variable);
                break;
            }
            self.tokens.next();
            variables.push((
                self.scope.declare(self.tokens.text(variable)),
                variable.span,
            ));
            if operator != Kind::Comma {
                return Ok(operator == Kind::Assign);
            }
            if context != "range" || variables.len() > 1 {
                return Err(self
                    .tokens
                    .error(format!("too many declarations in {context}")));
            }
            if !matches!(
                self.tokens.peek_word().kind,
                Kind::Variable | Kind::Close | Kind::RightParen
            ) {
                return Err(self.tokens.error("range can only initialize variables"));
            }
        }
        Ok(false)
    }

    /// The rest of a command, with the `|` that may end it.
    fn arguments(&mut self) -> Result<Box<[Term]>> {
        let mut arguments = Vec::new();
        loop {
            let token = self.tokens.next();
            match token.kind {
                Kind::Space => arguments.extend(self.term()?),
                Kind::Pipe => return Ok(arguments.into()),
                Kind::Close | Kind::RightParen => {
                    self.tokens.put_back(token);
                    return Ok(arguments.into());
                }
                _ => return Err(self.tokens.unexpected(token, "operand")),
            }
        }
    }

    fn term(&mut self) -> Result<Option<Term>> {
        self.check_length()?;
        let first = self.tokens.next_word();
        let start = first.span.start();
        let Some(head) = self.head(first)? else {
            self.tokens.put_back(first);
            return Ok(None);
        };
        let mut term = Term {
            head,
            head_span: first.span,
            fields: Span::default(),
        };
        if first.kind == Kind::Field {
            (term.head_span, term.fields) = (Span::new(start, start), first.span);
        }
        if self.tokens.peek().kind == Kind::Field && is_constant(&term) {
            return Err(self.tokens.error(format!(
                "unexpected . after term {}",
                self.tokens.source.quote(self.tokens.text(first))
            )));
        }
        while self.tokens.peek().kind == Kind::Field {
            let field = self.tokens.next().span;
            let earlier = if term.fields.is_empty() {
                field
            } else {
                term.fields
            };
            term.fields = Span::new(earlier.start(), field.end());
        }
        Ok(Some(term))
    }

    fn head(&mut self, token: Token) -> Result<Option<Head>> {
        let (source, text) = (self.tokens.source, self.tokens.text(token));
        let number =
            |number: Result<Number, String>| number.map(|number| Head::Number(Box::new(number)));
        let head = match token.kind {
            Kind::Field | Kind::Keyword(Keyword::Dot) => Ok(Head::Dot),
            Kind::Keyword(Keyword::Nil) => Ok(Head::Nil),
            Kind::Bool => Ok(Head::Bool(text == b"true")),
            Kind::String => Ok(Head::String(self.string(token)?)),
            Kind::Character => number(Number::character(text, source)),
            Kind::Number => number(Number::parse(&String::from_utf8_lossy(text), source)),
            Kind::Identifier => self
                .functions
                .get(text)
                .map(Head::Function)
                .ok_or_else(|| format!("function {} not defined", source.quote(text))),
            Kind::Variable => self
                .scope
                .find(text)
                .map(Head::Variable)
                .ok_or_else(|| format!("undefined variable {}", source.quote(text))),
            Kind::LeftParen => {
                let group = self
                    .nested(|parser| parser.pipeline("parenthesized pipeline", Kind::RightParen))?;
                Ok(Head::Group(Box::new(group)))
            }
            _ => return Ok(None),
        };
        head.map(Some).map_err(|message| self.tokens.error(message))
    }
}

/// Whether it can take neither an argument nor a field.
fn is_constant(term: &Term) -> bool {
    term.fields.is_empty()
        && !matches!(
            term.head,
            Head::Variable(_) | Head::Function(_) | Head::Group(_)
        )
}
