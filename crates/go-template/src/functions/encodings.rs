//! JSON, base64 and base32.

use std::sync::LazyLock;

use data_encoding::{BASE32, BASE32_NOPAD, BASE64, BASE64_NOPAD, Encoding};

use crate::Param::{self, Any};
use crate::json::{self, Style};
use crate::{Error, Function, Result, Value, limits};

const TEXT: &[Param] = &[Param::String];

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("toJson", &[Any], |a| {
        to_json(a, Style::Compact).or_else(|error| error.swallow("".into()))
    }),
    Function::new("toPrettyJson", &[Any], |a| {
        to_json(a, Style::Pretty).or_else(|error| error.swallow("".into()))
    }),
    Function::new("mustToJson", &[Any], |a| to_json(a, Style::Compact)),
    Function::new("mustToPrettyJson", &[Any], |a| to_json(a, Style::Pretty)),
    Function::new("toRawJson", &[Any], |a| to_json(a, Style::Raw)).also(&["mustToRawJson"]),
    Function::new("fromJson", TEXT, |a| {
        json::decode(a[0].as_bytes()).or_else(|error| error.swallow(Value::Nil))
    }),
    Function::new("mustFromJson", TEXT, |a| json::decode(a[0].as_bytes())),
    Function::new("b64enc", TEXT, |a| {
        Ok(BASE64.encode(a[0].as_bytes()).into())
    }),
    Function::new("b32enc", TEXT, |a| {
        Ok(BASE32.encode(a[0].as_bytes()).into())
    }),
    Function::new("b64dec", TEXT, |a| {
        Ok(text_or_complaint(decode_base64(a[0].as_bytes())))
    }),
    Function::new("b32dec", TEXT, |a| {
        Ok(text_or_complaint(decode_base32(a[0].as_bytes())))
    }),
];

fn to_json(args: &[Value], style: Style) -> Result<Value> {
    json::encode(&args[0], style).map(Value::from)
}

/// Sprig gives the text of a decoding error as the result, so its offset must be Go's.
fn text_or_complaint(decoded: Result<Vec<u8>>) -> Value {
    decoded.map_or_else(|error| error.message().into(), Value::from)
}

/// Go ignores the bits left over in the last character.
fn lenient(encoding: &Encoding) -> Encoding {
    let mut specification = encoding.specification();
    specification.check_trailing_bits = false;
    specification
        .encoding()
        .unwrap_or_else(|_| encoding.clone())
}

fn is_line_break(byte: u8) -> bool {
    byte == b'\r' || byte == b'\n'
}

pub(super) fn decode_base64(text: &[u8]) -> Result<Vec<u8>> {
    static DECODER: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE64_NOPAD));
    limits::spend(text.len() / 16);
    let corrupt = |offset: usize| Error::new(format!("illegal base64 data at input byte {offset}"));
    let mut rest = text
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, byte)| !is_line_break(byte))
        .peekable();
    let is_digit =
        |&(_, byte): &(usize, u8)| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
    let digits: Vec<u8> = std::iter::from_fn(|| rest.next_if(is_digit))
        .map(|(_, byte)| byte)
        .collect();
    match (digits.len() % 4, rest.next()) {
        (0, None) | (3, Some((_, b'='))) => {}
        (partial, None) => return Err(corrupt(text.len() - partial)),
        (2, Some((_, b'='))) => match rest.next() {
            Some((_, b'=')) => {}
            Some((offset, _)) => return Err(corrupt(offset - 1)),
            None => return Err(corrupt(text.len())),
        },
        (_, Some((offset, _))) => return Err(corrupt(offset)),
    }
    match rest.next() {
        Some((offset, _)) => Err(corrupt(offset)),
        None => DECODER
            .decode(&digits)
            .map_err(|error| corrupt(error.position)),
    }
}

fn decode_base32(text: &[u8]) -> Result<Vec<u8>> {
    static DECODER: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE32_NOPAD));
    limits::spend(text.len() / 16);
    let corrupt = |offset: usize| Error::new(format!("illegal base32 data at input byte {offset}"));
    let text: Vec<u8> = text
        .iter()
        .copied()
        .filter(|&byte| !is_line_break(byte))
        .collect();
    let (digits, rest) = text.split_at(
        text.iter()
            .take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7'))
            .count(),
    );
    let partial = digits.len() % 8;
    let fault = match rest {
        [] => (partial > 0).then(|| digits.len() - partial),
        [b'=', ..] if partial >= 2 && rest.len() <= 8 => match rest.get(..8 - partial) {
            None => Some(text.len()),
            Some(padding) => (padding
                .iter()
                .position(|&byte| byte != b'=')
                .map(|stray| digits.len() + stray - 1))
            .or(matches!(partial, 3 | 6).then_some(digits.len())),
        },
        _ => Some(digits.len()),
    };
    fault.map_or_else(
        || {
            DECODER
                .decode(digits)
                .map_err(|error| corrupt(error.position))
        },
        |offset| Err(corrupt(offset)),
    )
}
