//! What an unquoted scalar means to Go's YAML 1.1 resolver.

use base64::Engine;
use serde_json::{Number, Value};

use crate::events::Scalar;
use crate::number::{format_as_single, json_number};

pub(crate) enum Resolved {
    Null,
    Bool(bool),
    Integer(Number),
    Float(f64),
    Text(String),
}

impl Resolved {
    pub(crate) fn into_value(self) -> Result<Value, &'static str> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(flag),
            Self::Integer(number) => Value::Number(number),
            Self::Float(float) => {
                Value::Number(json_number(float).ok_or("infinity and NaN are not supported")?)
            }
            Self::Text(text) => Value::String(text),
        })
    }

    pub(crate) fn into_key(self) -> Result<String, &'static str> {
        Ok(match self {
            Self::Null => return Err("a map key is null or empty; quote it"),
            Self::Bool(flag) => flag.to_string(),
            Self::Integer(number) => number.to_string(),
            Self::Float(float) => match format_as_single(float).as_str() {
                "+Inf" => ".inf",
                "-Inf" => "-.inf",
                "NaN" => ".nan",
                finite => finite,
            }
            .to_owned(),
            Self::Text(text) => text,
        })
    }
}

const TAG_PREFIX: &str = "tag:yaml.org,2002:";

impl Scalar {
    pub(crate) fn is_merge_key(&self) -> bool {
        self.text == "<<"
            && self.tag.as_ref().map_or(self.plain, |tag| {
                tag.strip_prefix(TAG_PREFIX) == Some("merge")
            })
    }

    pub(crate) fn resolve(self) -> Result<Resolved, &'static str> {
        let Some(tag) = &self.tag else {
            let typed = if self.plain { typed(&self.text) } else { None };
            return Ok(typed.unwrap_or(Resolved::Text(self.text)));
        };
        match (tag.strip_prefix(TAG_PREFIX), typed(&self.text)) {
            (Some("null"), Some(typed @ Resolved::Null))
            | (Some("bool"), Some(typed @ Resolved::Bool(_)))
            | (Some("int"), Some(typed @ Resolved::Integer(_)))
            | (Some("float"), Some(typed @ (Resolved::Integer(_) | Resolved::Float(_)))) => {
                Ok(typed)
            }
            (Some("timestamp"), _) if is_timestamp(&self.text) => Ok(Resolved::Text(self.text)),
            (Some("null" | "bool" | "int" | "float" | "timestamp"), _) => {
                Err("a value does not fit its tag")
            }
            (Some("binary"), _) => base64::engine::general_purpose::STANDARD
                .decode(self.text.replace(['\r', '\n'], ""))
                .map(|bytes| Resolved::Text(String::from_utf8_lossy(&bytes).into_owned()))
                .map_err(|_| "!!binary value contains invalid base64 data"),
            _ => Ok(Resolved::Text(self.text)),
        }
    }
}

/// Whether a string must be quoted in order to be read as a string, by Go or by another YAML 1.1 parser.
pub(crate) fn resembles_another_type(text: &str) -> bool {
    typed(text).is_some() || is_timestamp(text) || is_base_60(text)
}

fn typed(text: &str) -> Option<Resolved> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Resolved::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Resolved::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Resolved::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Resolved::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Resolved::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Resolved::Float(f64::NEG_INFINITY),
        _ if text.starts_with('.') && underscores_part_digits(text) => {
            float(&text.replace('_', ""))?
        }
        _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') => {
            let digits = text.replace('_', "");
            integer(&digits)
                .map(Resolved::Integer)
                .or_else(|| float(&digits))?
        }
        _ => return None,
    })
}

fn underscores_part_digits(text: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(digit) && text[at + 1..].starts_with(digit))
}

fn float(text: &str) -> Option<Resolved> {
    text.parse()
        .ok()
        .filter(|float: &f64| float.is_finite())
        .map(Resolved::Float)
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) && !text.starts_with("0b") {
        return None;
    }
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    Number::from_i128(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

/// `12:30` and `1:02:03.5`, which Go reads as text but older parsers read as numbers.
fn is_base_60(text: &str) -> bool {
    let digits = |part: &str| {
        part.bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'_')
    };
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole.split_once(':').is_some_and(|(first, rest)| {
        let sixtieth =
            |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
        digits(first) && digits(fraction) && rest.split(':').all(sixtieth)
    })
}

fn is_timestamp(text: &str) -> bool {
    if text.as_bytes().get(4) != Some(&b'-') {
        return false;
    }
    match text.find(['T', 't', ' ']).map(|at| text.split_at(at)) {
        None => is_date(text),
        Some((date, time)) if time.starts_with(' ') => {
            is_date(date) && is_time(time.trim_start_matches(' '))
        }
        Some((date, time)) => is_date(date) && without_zone(&time[1..]).is_some_and(is_time),
    }
}

fn is_date(text: &str) -> bool {
    let mut parts = text.split('-');
    let mut next = |width| parts.next().and_then(|part| field(part, width));
    let (Some(year), Some(month @ 1..=12), Some(day)) = (next(4), next(2), next(2)) else {
        return false;
    };
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    (1..=days).contains(&day) && parts.next().is_none()
}

fn is_time(text: &str) -> bool {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let fields: Vec<_> = clock.split(':').map(|part| field(part, 2)).collect();
    matches!(fields[..], [Some(0..24), Some(0..60), Some(0..60)]) && is_digits(fraction)
}

fn without_zone(text: &str) -> Option<&str> {
    text.strip_suffix('Z').or_else(|| {
        let (time, zone) = text.rsplit_once(['+', '-'])?;
        let (hours, minutes) = zone.split_once(':')?;
        (zone.len() == 5 && field(hours, 2)? <= 24 && field(minutes, 2)? <= 60).then_some(time)
    })
}

fn field(text: &str, max_width: usize) -> Option<u32> {
    (text.len() <= max_width && is_digits(text)).then(|| text.parse().ok())?
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
