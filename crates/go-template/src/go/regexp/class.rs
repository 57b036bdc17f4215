//! Translates the parts of a pattern that match one character. Each function takes its part off
//! the front of `text`.

use super::translate::{consumed, fault};
use crate::{Result, limits};

const STEPS_TO_LOOK_UP_PROPERTY: usize = 10_000;

const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

/// The character itself, with no meaning inside or outside brackets.
pub(super) fn literal(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        c.into()
    } else {
        format!("\\x{{{:x}}}", u32::from(c))
    }
}

fn take(text: &mut &str) -> Option<char> {
    let mut chars = text.chars();
    chars.next().inspect(|_| *text = chars.as_str())
}

fn accept(text: &mut &str, c: char) -> bool {
    text.strip_prefix(c).inspect(|rest| *text = rest).is_some()
}

/// `[...]`.
pub(super) fn bracketed(text: &mut &str) -> Result<String> {
    take(text);
    let opening = if accept(text, '^') { "[^" } else { "[" };
    let member = |text: &mut &str| {
        if text.starts_with('\\') {
            escaped(text)
        } else {
            take(text).ok_or_else(|| fault("missing closing ]"))
        }
    };
    let mut members = String::new();
    while members.is_empty() || !accept(text, ']') {
        if let Some(class) = posix(text).transpose().or_else(|| named(text).transpose()) {
            members += &class?;
            continue;
        }
        let low = member(text)?;
        members += &literal(low);
        if text.len() > 1 && !text.starts_with("-]") && accept(text, '-') {
            let high = member(text)?;
            if high < low {
                return Err(fault("invalid character class range"));
            }
            members.extend(["-", &literal(high)]);
        }
    }
    Ok(format!("{opening}{members}]"))
}

/// `[:alpha:]` and its like.
fn posix(text: &mut &str) -> Result<Option<String>> {
    let Some((name, rest)) = text
        .strip_prefix("[:")
        .and_then(|rest| rest.split_once(":]"))
    else {
        return Ok(None);
    };
    let class = consumed(std::mem::replace(text, rest), rest);
    if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
        return Err(fault("invalid character class range"));
    }
    Ok(Some(class.to_owned()))
}

/// `\d`, `\s` and `\w`, which in Go know only ASCII, and `\p{Name}`.
pub(super) fn named(text: &mut &str) -> Result<Option<String>> {
    let class = match text.get(..2) {
        Some(r"\d") => "[0-9]",
        Some(r"\D") => "[^0-9]",
        Some(r"\s") => r"[\t\n\f\r ]",
        Some(r"\S") => r"[^\t\n\f\r ]",
        Some(r"\w") => "[0-9A-Za-z_]",
        Some(r"\W") => "[^0-9A-Za-z_]",
        Some(r"\p" | r"\P") => return unicode_property(text).map(Some),
        _ => return Ok(None),
    };
    *text = &text[2..];
    Ok(Some(class.to_owned()))
}

fn unicode_property(text: &mut &str) -> Result<String> {
    limits::afford(STEPS_TO_LOOK_UP_PROPERTY)?;
    let whole = *text;
    *text = &whole[2..];
    let mut name = *text;
    if accept(text, '{') {
        (name, *text) = text
            .split_once('}')
            .ok_or_else(|| fault("invalid character class range"))?;
    } else {
        take(text);
        name = consumed(name, text);
    }
    let letter = if whole.starts_with(r"\P") == accept(&mut name, '^') {
        'p'
    } else {
        'P'
    };
    // Go knows general categories and scripts, but no other properties.
    ["gc", "sc"]
        .into_iter()
        .map(|property| format!("\\{letter}{{{property}={name}}}"))
        .find(|class| regex::Regex::new(class).is_ok())
        .ok_or_else(|| fault("invalid character class range"))
}

/// A backslash and what it escapes.
pub(super) fn escaped(text: &mut &str) -> Result<char> {
    let whole = *text;
    take(text);
    let is_octal = |c: char| c.is_digit(8);
    let code = match take(text).ok_or_else(|| fault("trailing backslash at end of expression"))? {
        c if c.is_ascii() && !c.is_ascii_alphanumeric() => Some(c.into()),
        // A lone digit other than zero would be a backreference.
        c if c == '0' || (is_octal(c) && text.starts_with(is_octal)) => {
            *text = &text[text.chars().take(2).take_while(|&c| is_octal(c)).count()..];
            u32::from_str_radix(&consumed(whole, text)[1..], 8).ok()
        }
        'x' => hexadecimal(text),
        'a' => Some(0x07),
        'f' => Some(0x0c),
        'n' => Some(0x0a),
        'r' => Some(0x0d),
        't' => Some(0x09),
        'v' => Some(0x0b),
        _ => None,
    };
    code.and_then(char::from_u32)
        .ok_or_else(|| fault("invalid escape sequence"))
}

fn hexadecimal(text: &mut &str) -> Option<u32> {
    if !accept(text, '{') {
        let (high, low) = (take(text)?, take(text)?);
        return Some(high.to_digit(16)? * 16 + low.to_digit(16)?);
    }
    let mut code = None;
    loop {
        match take(text)? {
            '}' => return code,
            digit => {
                code = Some(
                    Some(code.unwrap_or(0) * 16 + digit.to_digit(16)?)
                        .filter(|&code| code <= char::MAX.into())?,
                );
            }
        }
    }
}
