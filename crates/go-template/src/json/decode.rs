use bstr::ByteSlice;

use crate::buffer::Buffer;
use crate::go::quote::{self, Quoting};
use crate::go::unicode;
use crate::limits::{self, Excess};
use crate::{Error, List, Map, Result, Str, Value};

/// What Go's `json.Unmarshal` puts in an `any`. Templates can see its errors as values, so
/// each has Go's words too.
pub fn decode(text: &[u8]) -> Result<Value> {
    let mut decoder = Decoder {
        rest: text,
        too_large: None,
    };
    let value = decoder.value()?;
    if decoder.peek_token().is_some() {
        return Err(decoder.invalid("after top-level value"));
    }
    decoder.too_large.map_or(Ok(value), |number| {
        let message =
            |number: &str| format!("json: cannot unmarshal {number} into Go value of type float64");
        Err(Error::new(message("number"))
            .with_go_message(message(&format!("number {}", number.as_bstr()))))
    })
}

struct Decoder<'a> {
    rest: &'a [u8],
    /// The first number out of range. A fault of syntax anywhere takes precedence.
    too_large: Option<&'a [u8]>,
}

impl Decoder<'_> {
    fn peek_token(&mut self) -> Option<u8> {
        while self.accept(b" \t\r\n") {}
        self.rest.first().copied()
    }

    fn accept(&mut self, choices: &[u8]) -> bool {
        let found = self.rest.first().is_some_and(|byte| choices.contains(byte));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn accept_token(&mut self, token: u8) -> bool {
        self.peek_token();
        self.accept(&[token])
    }

    /// A fault between tokens.
    fn unexpected(&self, context: &str) -> Error {
        if self.rest.is_empty() {
            Error::new("unexpected end of JSON input")
        } else {
            self.invalid(context)
        }
    }

    /// A fault inside a token, where Go takes the end of the text for a space.
    fn invalid(&self, context: &str) -> Error {
        let found = char::from(self.rest.first().copied().unwrap_or(b' '));
        let mut shown = Buffer::default();
        quote::write(
            &mut shown,
            found.to_string().as_bytes(),
            Quoting {
                mark: b'\'',
                ascii_only: false,
            },
        );
        Error::new(format!("invalid character {context}"))
            .with_go_message(format!("invalid character {} {context}", shown.as_bstr()))
    }

    fn value(&mut self) -> Result<Value> {
        limits::afford(2)?;
        match self.peek_token() {
            Some(b'{') => limits::descend(|| self.object()),
            Some(b'[') => limits::descend(|| self.array()),
            Some(b'"') => self.string().map(Value::String),
            Some(b't') => self.word("true", Value::Bool(true)),
            Some(b'f') => self.word("false", Value::Bool(false)),
            Some(b'n') => self.word("null", Value::Nil),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ => Err(self.unexpected("looking for beginning of value")),
        }
    }

    fn object(&mut self) -> Result<Value> {
        let members = self.sequence(b'}', "after object key:value pair", |decoder| {
            if decoder.peek_token() != Some(b'"') {
                return Err(decoder.unexpected("looking for beginning of object key string"));
            }
            let key = decoder.string()?;
            if !decoder.accept_token(b':') {
                return Err(decoder.unexpected("after object key"));
            }
            Ok((key, decoder.value()?))
        })?;
        Ok(Map::from_iter(members).into())
    }

    fn array(&mut self) -> Result<Value> {
        Ok(List::from(self.sequence(b']', "after array element", Self::value)?).into())
    }

    fn sequence<T>(
        &mut self,
        close: u8,
        context: &str,
        element: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.rest = &self.rest[1..];
        let mut elements = Vec::new();
        while !self.accept_token(close) {
            if !elements.is_empty() && !self.accept(b",") {
                return Err(self.unexpected(context));
            }
            if elements.len() == limits::LIST_ITEMS {
                return Err(Excess::List.into());
            }
            let next = limits::holding(elements.capacity() * size_of::<T>(), || element(self))?;
            elements.push(next);
        }
        Ok(elements)
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value> {
        match word.bytes().find(|&letter| !self.accept(&[letter])) {
            Some(letter) => Err(self.invalid(&format!(
                "in literal {word} (expecting '{}')",
                char::from(letter)
            ))),
            None => Ok(value),
        }
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.rest;
        self.accept(b"-");
        if !self.accept(b"0") {
            self.digits("in numeric literal")?;
        }
        if self.accept(b".") {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.accept(b"eE") {
            self.accept(b"+-");
            self.digits("in exponent of numeric literal")?;
        }
        let text = &start[..start.len() - self.rest.len()];
        let number: f64 = text.to_str_lossy().parse().unwrap_or_default();
        if number.is_infinite() {
            self.too_large.get_or_insert(text);
        }
        Ok(number.into())
    }

    fn digits(&mut self, context: &str) -> Result<()> {
        match self
            .rest
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()
        {
            0 => return Err(self.invalid(context)),
            count => self.rest = &self.rest[count..],
        }
        Ok(())
    }

    fn string(&mut self) -> Result<Str> {
        self.rest = &self.rest[1..];
        let mut text = String::new();
        loop {
            let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..0x20);
            let (plain, rest) = self
                .rest
                .split_at(self.rest.iter().take_while(is_plain).count());
            limits::spend(1 + plain.len() / 16);
            text.push_str(&unicode::to_valid(plain));
            self.rest = rest;
            if self.accept(b"\"") {
                return Ok(text.into());
            }
            if !self.accept(b"\\") {
                return Err(self.unexpected("in string literal"));
            }
            text.push(self.escape()?);
        }
    }

    fn escape(&mut self) -> Result<char> {
        let c = match self.rest.first() {
            Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err(self.invalid("in string escape code")),
        };
        self.rest = &self.rest[1..];
        Ok(c)
    }

    fn unicode_escape(&mut self) -> Result<char> {
        let first = self.code_unit()?;
        if let Some(c) = char::from_u32(first) {
            return Ok(c);
        }
        let after_first = self.rest;
        if first < 0xdc00
            && self.accept(b"\\")
            && self.rest.starts_with(b"u")
            && let second @ 0xdc00..0xe000 = self.code_unit()?
            && let Some(c) = char::from_u32(0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00))
        {
            return Ok(c);
        }
        self.rest = after_first;
        Ok(char::REPLACEMENT_CHARACTER)
    }

    /// Reads `u` and four hexadecimal digits.
    fn code_unit(&mut self) -> Result<u32> {
        let mut unit = 0;
        for _ in 0..4 {
            self.rest = &self.rest[1..];
            let digit = self
                .rest
                .first()
                .and_then(|&byte| char::from(byte).to_digit(16));
            unit = unit * 16
                + digit.ok_or_else(|| self.invalid("in \\u hexadecimal character escape"))?;
        }
        self.rest = &self.rest[1..];
        Ok(unit)
    }
}
