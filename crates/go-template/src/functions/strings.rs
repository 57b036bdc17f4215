//! Cutting, searching, splitting and joining. Lengths and positions count bytes.

use bstr::ByteSlice;

use super::runtime_error;
use crate::Param::{Any, Int, String};
use crate::buffer::Buffer;
use crate::go::unicode;
use crate::{Error, Function, List, Map, Result, Value, fmt, limits, types};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("hello", &[], |_| Ok("Hello!".into())),
    Function::new("trim", &[String], |a| {
        Ok(part_of(&a[0], a[0].as_bytes().trim()))
    }),
    Function::new("trimAll", &[String, String], trim_all).also(&["trimall"]),
    Function::new("trimPrefix", &[String, String], |a| {
        Ok(part_of(
            &a[1],
            a[1].as_bytes()
                .strip_prefix(a[0].as_bytes())
                .unwrap_or(a[1].as_bytes()),
        ))
    }),
    Function::new("trimSuffix", &[String, String], |a| {
        Ok(part_of(
            &a[1],
            a[1].as_bytes()
                .strip_suffix(a[0].as_bytes())
                .unwrap_or(a[1].as_bytes()),
        ))
    }),
    Function::new("trunc", &[Int, String], |a| {
        Ok(part_of(&a[1], truncate(a[0].int(), a[1].as_bytes())))
    }),
    Function::new("substr", &[Int, Int, String], substring),
    Function::new("contains", &[String, String], |a| {
        Ok(a[1].as_bytes().contains_str(a[0].as_bytes()).into())
    }),
    Function::new("hasPrefix", &[String, String], |a| {
        Ok(a[1].as_bytes().starts_with(a[0].as_bytes()).into())
    }),
    Function::new("hasSuffix", &[String, String], |a| {
        Ok(a[1].as_bytes().ends_with(a[0].as_bytes()).into())
    }),
    Function::new("replace", &[String, String, String], replace),
    Function::new("repeat", &[Int, String], |a| {
        let count = repeat_count(&a[0])?;
        Buffer::build(|out| out.push_repeated(a[1].as_bytes(), count))
    }),
    Function::new("indent", &[Int, String], |a| indent("", a)),
    Function::new("nindent", &[Int, String], |a| indent("\n", a)),
    Function::new("plural", &[String, String, Int], |a| {
        Ok(a[usize::from(a[2].int() != 1)].clone())
    }),
    Function::new("splitList", &[String, String], |a| {
        Ok(List::bounded(
            &types::STRINGS,
            split(a[1].as_bytes(), a[0].as_bytes(), usize::MAX),
        )?
        .into())
    }),
    Function::new("split", &[String, String], |a| {
        numbered(split(a[1].as_bytes(), a[0].as_bytes(), usize::MAX))
    }),
    Function::new("splitn", &[String, Int, String], |a| {
        numbered(split(
            a[2].as_bytes(),
            a[0].as_bytes(),
            a[1].int().try_into().unwrap_or(usize::MAX),
        ))
    }),
    Function::new("join", &[String, Any], |a| {
        Buffer::join(
            to_strings(&a[1])?.items().iter().map(Value::as_bytes),
            a[0].as_bytes(),
        )
    }),
    Function::new("toStrings", &[Any], |a| Ok(to_strings(&a[0])?.into())),
    Function::new("sortAlpha", &[Any], sort_alpha),
];

/// `part` of the string `whole`, with no copy if that is all of it.
fn part_of(whole: &Value, part: &[u8]) -> Value {
    if part.len() == whole.as_bytes().len() {
        whole.clone()
    } else {
        part.into()
    }
}

fn trim_all(args: &[Value]) -> Result<Value> {
    let (cut, text) = (unicode::to_valid(args[0].as_bytes()), args[1].as_bytes());
    limits::afford(cut.len().saturating_mul(text.len()) / 256)?;
    Ok(part_of(&args[1], text.trim_with(|c| cut.contains(c))))
}

fn truncate(count: i64, text: &[u8]) -> &[u8] {
    let kept =
        usize::try_from(count.unsigned_abs()).map_or(text.len(), |count| count.min(text.len()));
    if count < 0 {
        &text[text.len() - kept..]
    } else {
        &text[..kept]
    }
}

fn substring(args: &[Value]) -> Result<Value> {
    let (start, end, text) = (args[0].int(), args[1].int(), args[2].as_bytes());
    let length = Value::count(text.len()).int();
    let end = if start >= 0 && !(0..=length).contains(&end) {
        length
    } else {
        end
    };
    let bounds = usize::try_from(start.max(0))
        .ok()
        .zip(usize::try_from(end).ok());
    bounds
        .and_then(|(start, end)| text.get(start..end))
        .map(Value::from)
        .ok_or_else(|| runtime_error("slice bounds out of range"))
}

fn replace(args: &[Value]) -> Result<Value> {
    let [old, new, text] = [0, 1, 2].map(|index| args[index].as_bytes());
    if old.is_empty() {
        let ends = || std::iter::once(&b""[..]);
        Buffer::join(
            ends().chain(split(text, old, usize::MAX)).chain(ends()),
            new,
        )
    } else if text.contains_str(old) {
        Buffer::join(text.split_str(old), new)
    } else {
        Ok(args[2].clone())
    }
}

fn repeat_count(count: &Value) -> Result<usize> {
    count
        .int()
        .try_into()
        .map_err(|_| Error::new("strings: negative Repeat count"))
}

fn indent(prefix: &str, args: &[Value]) -> Result<Value> {
    let (width, text) = (repeat_count(&args[0])?, args[1].as_bytes());
    Buffer::build(|out| {
        out.push(prefix);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text)
            .map(|newline| newline + 1)
            .chain([text.len()])
        {
            limits::spend(1);
            out.push_repeated(b" ", width);
            out.push(&text[start..end]);
            start = end;
        }
    })
}

/// `strings.SplitN`. An empty separator splits into characters.
fn split<'a>(
    text: &'a [u8],
    separator: &'a [u8],
    most: usize,
) -> Box<dyn Iterator<Item = &'a [u8]> + 'a> {
    if most == 0 {
        Box::new(std::iter::empty())
    } else if separator.is_empty() {
        let (front, last) = text.split_at(unicode::prefix(text, most - 1).len());
        Box::new(
            unicode::pieces(front)
                .map(|(_, piece)| piece)
                .chain(Some(last).filter(|last| !last.is_empty())),
        )
    } else {
        Box::new(text.splitn_str(most, separator))
    }
}

fn numbered<'a>(parts: impl Iterator<Item = &'a [u8]>) -> Result<Value> {
    let parts = limits::collect(parts)?;
    limits::afford(8 * parts.len())?;
    let entries = parts
        .into_iter()
        .enumerate()
        .map(|(index, part)| (format!("_{index}"), part.into()));
    Ok(Map::typed(&types::STRING_MAP, entries).into())
}

/// The items of a list as strings, less the nils. A `[]string` is itself, not a copy.
fn to_strings(value: &Value) -> Result<List> {
    let list = match value {
        Value::List(list) if list.go_type().name == types::STRINGS.name => return Ok(list.clone()),
        Value::List(list) => list.clone(),
        Value::Bytes(bytes) => List::of_bytes(bytes)?,
        _ => vec![value.clone()].into(),
    };
    let strings = list
        .values()
        .filter(|item| !item.is_nil())
        .map(|item| fmt::to_string(&item));
    Ok(List::strings(strings.collect::<Result<Vec<_>>>()?))
}

fn sort_alpha(args: &[Value]) -> Result<Value> {
    let list = if args[0].is_nil() {
        List::strings(["<nil>"])
    } else {
        to_strings(&args[0])?
    };
    list.sort_strings()?;
    Ok(list.into())
}
