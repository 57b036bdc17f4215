//! The values of number literals.

use super::Source;
use crate::Value;
use crate::go::number::{parse_float, parse_integer, to_float, truncate};
use crate::go::quote::unquote_char;

/// An untyped constant, with the value it has in each type that can hold it.
#[derive(Default)]
pub(crate) struct Number {
    pub(crate) integer: Option<i128>,
    pub(crate) float: Option<f64>,
    complex: Option<(f64, f64)>,
    looks_like_float: bool,
}

impl Number {
    pub(super) fn character(text: &[u8], source: &Source) -> Result<Self, String> {
        let (code, rest) = unquote_char(&text[1..], b'\'').ok_or("invalid syntax")?;
        if rest != b"'" {
            return Err(format!(
                "malformed character constant: {}",
                source.excerpt(&String::from_utf8_lossy(text))
            ));
        }
        Ok(Self::whole(code.value().into()))
    }

    pub(super) fn parse(text: &str, source: &Source) -> Result<Self, String> {
        if let Some(complex) = parse_complex(text) {
            let real = if complex.1 == 0.0 {
                Self::real(complex.0)
            } else {
                Self::default()
            };
            return Ok(Self {
                complex: Some(complex),
                ..real
            });
        }
        let largest = if text.starts_with('+') {
            i64::MAX.into()
        } else {
            u64::MAX.into()
        };
        if let Some(integer) =
            parse_integer(text).filter(|n| (i64::MIN.into()..=largest).contains(n))
        {
            // Go's test for a hexadecimal number overlooks the sign, so -0x1e is a float.
            let looks_like_float = text.starts_with(['+', '-']) && text.contains(['e', 'E']);
            return Ok(Self {
                looks_like_float,
                ..Self::whole(integer)
            });
        }
        match parse_float(text) {
            Some(float) if text.contains(['.', 'e', 'E', 'p', 'P']) => Ok(Self::real(float)),
            Some(_) => Err(format!(
                "integer overflow: {}",
                source.quote(text.as_bytes())
            )),
            None => Err(format!(
                "illegal number syntax: {}",
                source.quote(text.as_bytes())
            )),
        }
    }

    fn whole(integer: i128) -> Self {
        Self {
            integer: Some(integer),
            float: Some(to_float(integer)),
            ..Self::default()
        }
    }

    #[expect(
        clippy::float_cmp,
        reason = "only an exactly whole number is an integer"
    )]
    fn real(float: f64) -> Self {
        let integer = Some(truncate(float).into()).filter(|&integer| to_float(integer) == float);
        Self {
            integer,
            float: Some(float),
            complex: None,
            looks_like_float: true,
        }
    }

    /// Its value where no type is asked for, unless it overflows an `int`.
    pub(crate) fn untyped(&self) -> Option<Value> {
        match (self.complex, self.float, self.integer.map(i64::try_from)) {
            (Some((real, imaginary)), ..) => Some(Value::Complex(real, imaginary)),
            (_, Some(float), _) if self.looks_like_float => Some(Value::Float(float)),
            (.., Some(Ok(integer))) => Some(Value::Int(integer)),
            _ => None,
        }
    }
}

fn parse_complex(text: &str) -> Option<(f64, f64)> {
    let text = text.strip_suffix('i')?;
    parse_float(text)
        .map(|imaginary| (0.0, imaginary))
        .or_else(|| {
            text.match_indices(['+', '-'])
                .find_map(|(sign, _)| parse_float(&text[..sign]).zip(parse_float(&text[sign..])))
        })
}
