//! Upper and lower case, and the conventions for names.

use crate::Param::String;
use crate::buffer::Buffer;
use crate::go::unicode::{self, is_lower, is_upper, to_lower, to_title, to_upper};
use crate::{Function, Result, Value};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("upper", &[String], |a| {
        recase(&a[0], <[u8]>::to_ascii_uppercase, to_upper)
    }),
    Function::new("lower", &[String], |a| {
        recase(&a[0], <[u8]>::to_ascii_lowercase, to_lower)
    }),
    Function::new("title", &[String], |a| {
        map_initials(&a[0], separates_words, to_title)
    }),
    Function::new("untitle", &[String], |a| {
        map_initials(&a[0], char::is_whitespace, to_lower)
    }),
    Function::new("swapcase", &[String], swap_case),
    Function::new("camelcase", &[String], pascal_case),
    Function::new("snakecase", &[String], |a| delimit(&a[0], '_')),
    Function::new("kebabcase", &[String], |a| delimit(&a[0], '-')),
];

fn map_chars(text: &Value, map: impl FnMut(char) -> char) -> Result<Value> {
    Buffer::build(|out| {
        unicode::runes(text.as_bytes())
            .map(map)
            .for_each(|c| out.push_char(c));
    })
}

fn recase(text: &Value, ascii: fn(&[u8]) -> Vec<u8>, other: fn(char) -> char) -> Result<Value> {
    if text.as_bytes().is_ascii() {
        Ok(ascii(text.as_bytes()).into())
    } else {
        map_chars(text, other)
    }
}

fn separates_words(c: char) -> bool {
    if c.is_ascii() {
        !unicode::is_word(c)
    } else {
        c.is_whitespace()
    }
}

fn map_initials(text: &Value, separates: fn(char) -> bool, map: fn(char) -> char) -> Result<Value> {
    let mut previous = ' ';
    map_chars(text, |c| {
        if separates(std::mem::replace(&mut previous, c)) {
            map(c)
        } else {
            c
        }
    })
}

fn swap_case(args: &[Value]) -> Result<Value> {
    let mut previous = ' ';
    map_chars(&args[0], |c| match std::mem::replace(&mut previous, c) {
        _ if is_upper(c) || unicode::is_title(c) => to_lower(c),
        _ if !is_lower(c) => c,
        previous if previous.is_whitespace() => to_title(c),
        _ => to_upper(c),
    })
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// Drops one connector between words, keeping those at either end.
fn pascal_case(args: &[Value]) -> Result<Value> {
    let mut chars = unicode::runes(args[0].as_bytes()).peekable();
    Buffer::build(|out| {
        let mut last_connector = None;
        while let Some(connector) = chars.next_if(|&c| is_connector(c)) {
            out.push_char(*last_connector.insert(connector));
        }
        // Sprig repeats the last character of a text that has only connectors.
        let Some(first) = chars.next().or(last_connector) else {
            return;
        };
        // It also lowers the capitals that follow a word's own capital, up to its first small letter.
        let (mut pending, mut in_capitals) = (to_upper(first), is_upper(first));
        for c in chars {
            let starts_word = is_connector(pending) && !is_connector(c);
            if !starts_word {
                out.push_char(pending);
            }
            in_capitals = is_upper(c) && (starts_word || in_capitals);
            pending = match (starts_word, in_capitals) {
                (true, _) => to_upper(c),
                (false, true) => to_lower(c),
                (false, false) => c,
            };
        }
        out.push_char(pending);
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Number,
    Capitalised,
    Lower,
    Connector,
    Punctuation,
    Other,
    /// Invalid UTF-8, or the end.
    Nothing,
}

/// A letter other than a Chinese character.
fn is_alphabetic(c: char) -> bool {
    unicode::is_letter(c)
        && !matches!(c, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}')
}

/// The words of a text, one at a time, and the output that they go to.
struct Words<'a> {
    kind: Word,
    word: &'a str,
    rest: &'a str,
    connector: char,
    out: &'a mut Buffer,
}

impl Words<'_> {
    fn advance(&mut self) {
        let text = self.rest;
        let first = text.chars().next().unwrap_or(char::REPLACEMENT_CHARACTER);
        let tail = text.strip_prefix(first).unwrap_or(text);
        let is_small = |c| is_alphabetic(c) && !is_upper(c);
        (self.kind, self.rest) = match first {
            char::REPLACEMENT_CHARACTER => (Word::Nothing, tail.trim_start_matches(first)),
            _ if is_connector(first) => (Word::Connector, tail.trim_start_matches(is_connector)),
            _ if unicode::is_punctuation(first) => (
                Word::Punctuation,
                tail.trim_start_matches(unicode::is_punctuation),
            ),
            _ if is_upper(first) && tail.starts_with(is_upper) => {
                // In `HTTPServer` the last capital belongs to the next word.
                let rest = tail.trim_start_matches(is_upper);
                let last_capital = text.floor_char_boundary(text.len() - rest.len() - 1);
                (
                    Word::Capitalised,
                    if rest.starts_with(is_alphabetic) {
                        &text[last_capital..]
                    } else {
                        rest
                    },
                )
            }
            _ if is_upper(first) => (Word::Capitalised, tail.trim_start_matches(is_small)),
            _ if is_alphabetic(first) => (Word::Lower, tail.trim_start_matches(is_small)),
            _ if first.is_numeric() => (Word::Number, tail.trim_start_matches(char::is_numeric)),
            _ => {
                let is_other = |c| {
                    !(is_connector(c)
                        || is_alphabetic(c)
                        || c.is_numeric()
                        || unicode::is_punctuation(c))
                };
                (Word::Other, tail.trim_start_matches(is_other))
            }
        };
        self.word = &text[..text.len() - self.rest.len()];
    }

    /// Writes the present word, and moves to the next.
    fn emit(&mut self) {
        for c in unicode::runes(self.word.as_bytes()) {
            self.out.push_char(match self.kind {
                Word::Connector => self.connector,
                Word::Capitalised if is_upper(c) => to_lower(c),
                _ => c,
            });
        }
        self.advance();
    }

    fn connect_unless(&mut self, kinds: &[Word]) {
        if !kinds.contains(&self.kind) {
            self.out.push_char(self.connector);
        }
    }

    /// Small letters and digits after a number are one word with it, as in `2xx`.
    fn finish_number(&mut self) {
        while matches!(self.kind, Word::Lower | Word::Number) {
            self.emit();
        }
        self.connect_unless(&[Word::Nothing, Word::Punctuation, Word::Connector]);
    }

    fn run(&mut self) {
        self.advance();
        while !self.rest.is_empty() {
            let previous = self.kind;
            self.emit();
            match (previous, self.kind) {
                (Word::Number, _) => self.finish_number(),
                (Word::Connector | Word::Punctuation, _) => {}
                (_, Word::Number) if self.rest.is_empty() => {}
                (_, Word::Number)
                    if self.rest.starts_with(|c| is_alphabetic(c) && !is_upper(c)) =>
                {
                    self.connect_unless(&[]);
                    self.finish_number();
                }
                (_, Word::Number) => {
                    self.emit();
                    self.connect_unless(&[Word::Connector, Word::Punctuation]);
                }
                _ => self.connect_unless(&[Word::Connector, Word::Punctuation]),
            }
        }
        self.emit();
    }
}

fn delimit(text: &Value, connector: char) -> Result<Value> {
    let text = unicode::to_valid(text.as_bytes());
    Buffer::build(|out| {
        Words {
            kind: Word::Nothing,
            word: "",
            rest: &text,
            connector,
            out,
        }
        .run();
    })
}
