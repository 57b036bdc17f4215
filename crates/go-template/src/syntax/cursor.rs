//! The parser's view of the tokens: lookahead, and errors on the right line.

use super::Source;
use super::lexer::{Kind, Lexer, Token};

use crate::go::unicode;
use crate::{Error, ErrorKind, Result};

pub(super) struct Cursor<'a> {
    pub(super) source: &'a Source,
    lexer: Lexer<'a>,
    /// Tokens put back, the next one last.
    returned: Vec<Token>,
    /// Where the furthest token starts. Go reports its line.
    furthest: usize,
    pub(super) count: usize,
    /// Where the action being read starts.
    pub(super) action: Option<usize>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        let lexer = Lexer::new(source);
        Self {
            source,
            lexer,
            returned: Vec::new(),
            furthest: 0,
            count: 0,
            action: None,
        }
    }

    pub(super) fn next(&mut self) -> Token {
        self.returned.pop().unwrap_or_else(|| {
            let token = self.lexer.next();
            self.furthest = token.span.start();
            self.count += 1;
            token
        })
    }

    pub(super) fn put_back(&mut self, token: Token) {
        self.returned.push(token);
    }

    pub(super) fn peek(&mut self) -> Token {
        let token = self.next();
        self.put_back(token);
        token
    }

    /// The next token that is not a space.
    pub(super) fn next_word(&mut self) -> Token {
        let token = self.next();
        if token.kind == Kind::Space {
            self.next()
        } else {
            token
        }
    }

    pub(super) fn peek_word(&mut self) -> Token {
        let token = self.next_word();
        self.put_back(token);
        token
    }

    pub(super) fn accept(&mut self, kind: Kind) -> bool {
        let found = self.peek_word().kind == kind;
        if found {
            self.next();
        }
        found
    }

    pub(super) fn expect(&mut self, kind: Kind, context: &str) -> Result<Token> {
        let token = self.next_word();
        if token.kind == kind {
            Ok(token)
        } else {
            Err(self.unexpected(token, context))
        }
    }

    pub(super) fn text(&self, token: Token) -> &'a [u8] {
        &self.source[token.span]
    }

    pub(super) fn locate(&self, error: impl Into<Error>) -> Error {
        error
            .into()
            .on_line(&self.source.name, self.source.line(self.furthest))
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        self.locate(Error::of_kind(ErrorKind::Syntax, message.into()))
    }

    pub(super) fn unexpected(&self, token: Token, context: &str) -> Error {
        let text = self.text(token);
        let shown = match token.kind {
            Kind::Fault => return self.fault(token),
            Kind::EndOfFile => "EOF".to_owned(),
            Kind::Keyword(_) => format!("<{}>", self.source.show(token.span)),
            _ if text.len() > 10 => self.source.quote(unicode::prefix(text, 10)) + "...",
            _ => self.source.quote(text),
        };
        self.error(format!("unexpected {shown} in {context}"))
    }

    fn fault(&self, token: Token) -> Error {
        let fault = &self.lexer.fault;
        match self.action.map(|start| self.source.line(start)) {
            Some(line) if line != self.source.line(token.span.start()) => {
                let subject = if fault.ends_with(" action") {
                    ""
                } else {
                    " in action"
                };
                self.error(format!(
                    "{fault}{subject} started at {}:{line}",
                    self.source.name
                ))
            }
            _ => self.error(fault),
        }
    }
}
