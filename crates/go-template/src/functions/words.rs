//! Abbreviating and wrapping prose.

use bstr::ByteSlice;

use crate::Param::{Int, String};
use crate::buffer::Buffer;
use crate::{Function, Result, Value, limits};

const ELLIPSIS: &[u8] = b"...";

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("abbrev", &[Int, String], |a| {
        Ok(abbreviate(a[1].as_bytes(), 0, size(&a[0])).into())
    }),
    Function::new("abbrevboth", &[Int, Int, String], |a| {
        Ok(abbreviate(a[2].as_bytes(), size(&a[0]), size(&a[1])).into())
    }),
    Function::new("initials", &[String], initials),
    Function::new("nospace", &[String], without_spaces),
    Function::new("wrap", &[Int, String], |a| {
        wrap(a[1].as_bytes(), size(&a[0]), b"", false)
    }),
    Function::new("wrapWith", &[Int, String, String], |a| {
        wrap(a[2].as_bytes(), size(&a[0]), a[1].as_bytes(), true)
    }),
];

fn size(value: &Value) -> usize {
    value.int().try_into().unwrap_or(0)
}

fn abbreviate(text: &[u8], offset: usize, width: usize) -> Vec<u8> {
    if width < if offset > 0 { 7 } else { 4 } || text.len() <= width {
        return text.to_vec();
    }
    let room = width - ELLIPSIS.len();
    match offset.min(text.len() - room) {
        ..=4 => [&text[..room], ELLIPSIS].concat(),
        offset => [ELLIPSIS, &abbreviate(&text[offset..], 0, room)].concat(),
    }
}

/// Sprig takes each byte for a character here, which garbles all but ASCII.
fn bytes_as_chars(text: &Value) -> impl Iterator<Item = char> {
    limits::spend(text.as_bytes().len() / 4);
    text.as_bytes().iter().copied().map(char::from)
}

fn initials(args: &[Value]) -> Result<Value> {
    let mut previous = ' ';
    let is_initial =
        |c: &char| std::mem::replace(&mut previous, *c).is_whitespace() && !c.is_whitespace();
    Buffer::build(|out| {
        bytes_as_chars(&args[0])
            .filter(is_initial)
            .for_each(|c| out.push_char(c));
    })
}

fn without_spaces(args: &[Value]) -> Result<Value> {
    if !bytes_as_chars(&args[0]).any(char::is_whitespace) {
        return Ok(args[0].clone());
    }
    Buffer::build(|out| {
        bytes_as_chars(&args[0])
            .filter(|c| !c.is_whitespace())
            .for_each(|c| out.push_char(c));
    })
}

fn wrap(mut text: &[u8], width: usize, line_break: &[u8], cuts_words: bool) -> Result<Value> {
    let (width, line_break) = (
        width.max(1),
        if line_break.is_empty() {
            b"\n"
        } else {
            line_break
        },
    );
    Buffer::build(|out| {
        while text.len() > width {
            limits::spend(1);
            if let [b' ', rest @ ..] = text {
                text = rest;
                continue;
            }
            let (end, next) = match text[..=width].rfind_byte(b' ') {
                Some(space) => (space, space + 1),
                None if cuts_words => (width, width),
                None if let Some(space) = text.find_byte(b' ') => (space, space + 1),
                None => break,
            };
            out.push(&text[..end]);
            out.push(line_break);
            text = &text[next..];
        }
        out.push(text);
    })
}
