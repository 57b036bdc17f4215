//! Cuts a template into tokens, dropping comments and the white space that `{{-` and `-}}` trim.

use bstr::ByteSlice;

use super::{Source, Span};
use crate::go::quote::code_point;
use crate::go::unicode;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Text,
    Open,
    Close,
    Space,
    LeftParen,
    RightParen,
    Pipe,
    Comma,
    Assign,
    Declare,
    /// Any other punctuation, which is valid nowhere.
    Mark,
    Bool,
    Character,
    Number,
    String,
    Identifier,
    Field,
    Variable,
    Keyword(Keyword),
    EndOfFile,
    /// The lexer's `fault` says what is wrong.
    Fault,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Keyword {
    Block,
    Break,
    Continue,
    Define,
    Dot,
    Else,
    End,
    If,
    Nil,
    Range,
    Template,
    With,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Span,
}

pub(super) struct Lexer<'a> {
    source: &'a Source,
    text: &'a [u8],
    start: usize,
    position: usize,
    /// How many parentheses are open, while inside an action.
    action: Option<usize>,
    pub(super) fault: String,
}

type Scan<T> = Result<T, String>;

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn opens_trimming(text: &[u8]) -> bool {
    matches!(text, [b'{', b'{', b'-', space, ..] if is_space(*space))
}

fn closes_trimming(text: &[u8]) -> bool {
    matches!(text, [space, b'-', b'}', b'}', ..] if is_space(*space))
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        Self {
            source,
            text: &source.text,
            start: 0,
            position: 0,
            action: None,
            fault: String::new(),
        }
    }

    pub(super) fn next(&mut self) -> Token {
        self.start = self.position;
        let scanned = match self.action {
            Some(depth) => self.in_action(depth).map(|kind| self.token(kind)),
            None => self.between_actions(),
        };
        scanned.unwrap_or_else(|fault| {
            let token = self.token(Kind::Fault);
            (self.fault, self.action, self.position) = (fault, None, self.text.len());
            token
        })
    }

    fn token(&self, kind: Kind) -> Token {
        // `}}` has by now also passed over what it trims.
        let end = if kind == Kind::Close {
            self.start + 2
        } else {
            self.position
        };
        Token {
            kind,
            span: Span::new(self.start, end),
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.position..]
    }

    fn accept(&mut self, choices: &[u8]) -> bool {
        let found = self
            .rest()
            .first()
            .is_some_and(|byte| choices.contains(byte));
        self.position += usize::from(found);
        found
    }

    fn skip_while(&mut self, accept: impl Fn(u8) -> bool) {
        self.position += self.rest().iter().take_while(|&&byte| accept(byte)).count();
    }

    fn between_actions(&mut self) -> Scan<Token> {
        loop {
            self.start = self.position;
            let rest = self.rest();
            if rest.is_empty() {
                return Ok(self.token(Kind::EndOfFile));
            }
            let opening =
                memchr::memchr_iter(b'{', rest).find(|&at| rest.get(at + 1) == Some(&b'{'));
            let (text, action) = rest.split_at(opening.unwrap_or(rest.len()));
            let trims = opens_trimming(action);
            let trimmed = text
                .iter()
                .rev()
                .take_while(|&&byte| trims && is_space(byte))
                .count();
            self.position += text.len();
            if text.len() > trimmed {
                return Ok(Token {
                    kind: Kind::Text,
                    span: Span::new(self.start, self.position - trimmed),
                });
            }
            let open = Token {
                kind: Kind::Open,
                span: Span::new(self.position, self.position + 2),
            };
            self.position += if trims { 4 } else { 2 };
            if !self.rest().starts_with(b"/*") {
                self.action = Some(0);
                return Ok(open);
            }
            self.comment()?;
        }
    }

    fn comment(&mut self) -> Scan<()> {
        self.start = self.position;
        self.position += self.rest()[2..].find("*/").ok_or("unclosed comment")? + 4;
        self.close()
            .map(drop)
            .ok_or_else(|| "comment ends before closing delimiter".into())
    }

    /// Passes a closing delimiter if there is one, and says where its braces are.
    fn close(&mut self) -> Option<usize> {
        let trims = closes_trimming(self.rest());
        if !trims && !self.rest().starts_with(b"}}") {
            return None;
        }
        let braces = self.position + if trims { 2 } else { 0 };
        self.position = braces + 2;
        self.skip_while(|byte| trims && is_space(byte));
        Some(braces)
    }

    fn in_action(&mut self, depth: usize) -> Scan<Kind> {
        if let Some(braces) = self.close() {
            if depth > 0 {
                return Err("unclosed left paren".into());
            }
            (self.start, self.action) = (braces, None);
            return Ok(Kind::Close);
        }
        let (&first, rest) = self.rest().split_first().ok_or("unclosed action")?;
        if self.word_char().is_some() && !first.is_ascii_digit() {
            return self.word().map(classify);
        }
        self.position += 1;
        Ok(match first {
            _ if is_space(first) => {
                self.skip_while(is_space);
                self.position -= usize::from(closes_trimming(&self.text[self.position - 1..]));
                Kind::Space
            }
            b'=' => Kind::Assign,
            b':' if self.accept(b"=") => Kind::Declare,
            b':' => return Err("expected :=".into()),
            b'|' => Kind::Pipe,
            b',' => Kind::Comma,
            b'"' => self
                .quotation(first, Kind::String)
                .ok_or("unterminated quoted string")?,
            b'\'' => self
                .quotation(first, Kind::Character)
                .ok_or("unterminated character constant")?,
            b'`' => {
                self.position += rest
                    .find_byte(first)
                    .ok_or("unterminated raw quoted string")?
                    + 1;
                Kind::String
            }
            b'$' => self.word().map(|_| Kind::Variable)?,
            b'.' if rest.first().is_some_and(|next| !next.is_ascii_digit()) => {
                if self.word()?.is_empty() {
                    Kind::Keyword(Keyword::Dot)
                } else {
                    Kind::Field
                }
            }
            b'.' | b'+' | b'-' | b'0'..=b'9' => self.number()?,
            b'(' => {
                self.action = Some(depth + 1);
                Kind::LeftParen
            }
            b')' => {
                self.action = Some(depth.checked_sub(1).ok_or("unexpected right paren")?);
                Kind::RightParen
            }
            _ if first.is_ascii_graphic() => Kind::Mark,
            _ => {
                let found = unicode::decode(&self.text[self.start..]).0;
                return Err(format!(
                    "unrecognized character in action: {}",
                    self.source.excerpt(&code_point(found))
                ));
            }
        })
    }

    /// The length of the letter, digit or underscore ahead.
    fn word_char(&self) -> Option<usize> {
        let (c, length) = unicode::decode(self.rest());
        unicode::is_word(c).then_some(length)
    }

    fn word(&mut self) -> Scan<&'a [u8]> {
        let start = self.position;
        self.skip_while(|byte| byte.is_ascii_alphanumeric());
        while let Some(length) = self.word_char() {
            self.position += length;
        }
        match self.rest() {
            [] | [b'.' | b',' | b'|' | b':' | b'(' | b')', ..] | [b'}', b'}', ..] => {}
            [next, ..] if is_space(*next) => {}
            rest => {
                return Err(format!(
                    "bad character {}",
                    self.source.excerpt(&code_point(unicode::decode(rest).0))
                ));
            }
        }
        Ok(&self.text[start..self.position])
    }

    fn quotation(&mut self, quote: u8, kind: Kind) -> Option<Kind> {
        loop {
            let escaped = self.accept(b"\\");
            let byte = *self.rest().first().filter(|&&byte| byte != b'\n')?;
            self.position += 1;
            if byte == quote && !escaped {
                return Some(kind);
            }
        }
    }

    fn number(&mut self) -> Scan<Kind> {
        self.position = self.start;
        let is_valid = self.number_part()
            && (!matches!(self.rest(), [b'+' | b'-', ..])
                || (self.number_part() && self.text[self.position - 1] == b'i'));
        if !is_valid {
            return Err(format!(
                "bad number syntax: {}",
                self.source.quote(&self.text[self.start..self.position])
            ));
        }
        Ok(Kind::Number)
    }

    fn number_part(&mut self) -> bool {
        let is_digit = |radix| move |byte| byte == b'_' || char::from(byte).is_digit(radix);
        self.accept(b"+-");
        let (radix, exponent_marks): (_, &[u8]) = match self.rest() {
            [b'0', b'x' | b'X', ..] => (16, b"pP"),
            [b'0', b'o' | b'O', ..] => (8, b""),
            [b'0', b'b' | b'B', ..] => (2, b""),
            _ => (10, b"eE"),
        };
        self.position += if radix == 10 { 0 } else { 2 };
        self.skip_while(is_digit(radix));
        if self.accept(b".") {
            self.skip_while(is_digit(radix));
        }
        if self.accept(exponent_marks) {
            self.accept(b"+-");
            self.skip_while(is_digit(10));
        }
        self.accept(b"i");
        self.word_char()
            .inspect(|length| self.position += length)
            .is_none()
    }
}

fn classify(word: &[u8]) -> Kind {
    Kind::Keyword(match word {
        b"block" => Keyword::Block,
        b"break" => Keyword::Break,
        b"continue" => Keyword::Continue,
        b"define" => Keyword::Define,
        b"else" => Keyword::Else,
        b"end" => Keyword::End,
        b"if" => Keyword::If,
        b"nil" => Keyword::Nil,
        b"range" => Keyword::Range,
        b"template" => Keyword::Template,
        b"with" => Keyword::With,
        b"true" | b"false" => return Kind::Bool,
        _ => return Kind::Identifier,
    })
}
