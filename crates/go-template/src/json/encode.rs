use super::Shape;
use crate::buffer::Buffer;
use crate::go::unicode;
use crate::{Result, Value, limits};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Style {
    /// One line, with `<`, `>` and `&` escaped.
    Compact,
    /// One line, with those left alone.
    Raw,
    /// Like `Compact`, but indented by two spaces.
    Pretty,
}

/// The bytes that Go's `json.Marshal` gives.
pub fn encode(value: &Value, style: Style) -> Result<Vec<u8>> {
    let mut encoder = Encoder {
        out: Buffer::default(),
        style,
        depth: 0,
    };
    encoder.value(value)?;
    encoder.out.into_bytes()
}

struct Encoder {
    out: Buffer,
    style: Style,
    depth: usize,
}

impl Encoder {
    fn value(&mut self, value: &Value) -> Result<()> {
        Shape::visit(value, &mut |shape| {
            match shape {
                Shape::Null => self.out.push("null"),
                Shape::Bool(truth) => write!(self.out, "{truth}"),
                Shape::Integer(integer) => write!(self.out, "{integer}"),
                Shape::Float(number) => self.float(number),
                Shape::String(text) => self.string(text),
                Shape::Array(list) => {
                    self.collection(*b"[]", list.items().iter().map(|item| (None, item)))?;
                }
                Shape::Map(map) => {
                    self.collection(
                        *b"{}",
                        map.entries()
                            .iter()
                            .map(|(key, value)| (Some(&**key), value)),
                    )?;
                }
                Shape::Record(record) => {
                    self.collection(
                        *b"{}",
                        record
                            .members()
                            .map(|(key, value)| (Some(key.as_bytes()), value)),
                    )?;
                }
            }
            self.out.check()
        })
    }

    fn collection<'v>(
        &mut self,
        [open, close]: [u8; 2],
        members: impl Iterator<Item = (Option<&'v [u8]>, &'v Value)>,
    ) -> Result<()> {
        self.out.push([open]);
        self.depth += 1;
        let mut is_empty = true;
        for (key, value) in members {
            self.out.push(if is_empty { "" } else { "," });
            is_empty = false;
            self.break_line();
            if let Some(key) = key {
                self.string(key);
                self.out.push(if self.style == Style::Pretty {
                    ": "
                } else {
                    ":"
                });
            }
            self.value(value)?;
        }
        self.depth -= 1;
        if !is_empty {
            self.break_line();
        }
        self.out.push([close]);
        Ok(())
    }

    fn break_line(&mut self) {
        if self.style == Style::Pretty {
            self.out.push("\n");
            self.out.push_repeated(b"  ", self.depth);
        }
    }

    fn float(&mut self, number: f64) {
        let magnitude = number.abs();
        let verb = if magnitude == 0.0 || (1e-6..1e21).contains(&magnitude) {
            'f'
        } else {
            'e'
        };
        self.out
            .push(if number.is_sign_negative() { "-" } else { "" });
        self.out
            .push(go_float::format(magnitude, verb, None).replace("e-0", "e-"));
    }

    fn string(&mut self, mut text: &[u8]) {
        let escapes_html = self.style != Style::Raw;
        let is_plain = |byte: &&u8| match byte {
            b'<' | b'>' | b'&' => !escapes_html,
            b'"' | b'\\' => false,
            _ => (0x20..0x80).contains(*byte),
        };
        self.out.push("\"");
        loop {
            let (plain, rest) = text.split_at(text.iter().take_while(is_plain).count());
            self.out.push(plain);
            limits::spend(1 + plain.len() / 16);
            match unicode::decode(rest) {
                (_, 0) => return self.out.push("\""),
                (c, length) => {
                    self.special(c, length);
                    text = &rest[length..];
                }
            }
        }
    }

    fn special(&mut self, c: char, length: usize) {
        match c {
            '"' | '\\' => write!(self.out, "\\{c}"),
            '\u{8}' => self.out.push("\\b"),
            '\u{c}' => self.out.push("\\f"),
            '\n' => self.out.push("\\n"),
            '\r' => self.out.push("\\r"),
            '\t' => self.out.push("\\t"),
            _ if length == 1 || matches!(c, '\u{2028}' | '\u{2029}') => {
                write!(self.out, "\\u{:04x}", u32::from(c));
            }
            _ => self.out.push_char(c),
        }
    }
}
