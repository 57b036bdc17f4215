//! Quoting and escaping for other languages.

use crate::Param::Any;
use crate::buffer::Buffer;
use crate::go::quote::{self, Quoting};
use crate::go::unicode;
use crate::go::url::Part;
use crate::{Function, Result, Value, fmt, limits};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("quote", &[Any], |a| each_present(a, double_quote)).variadic(),
    Function::new("squote", &[Any], |a| each_present(a, single_quote)).variadic(),
    Function::new("cat", &[Any], |a| each_present(a, fmt::write)).variadic(),
    Function::new("html", &[Any], html).variadic(),
    Function::new("js", &[Any], javascript).variadic(),
    Function::new("urlquery", &[Any], |a| {
        Ok(Part::Query.escape(printed(a)?.as_bytes()).into())
    })
    .variadic(),
];

fn each_present(args: &[Value], write: fn(&mut Buffer, &Value) -> Result<()>) -> Result<Value> {
    let mut out = Buffer::default();
    fmt::write_spaced(&mut out, args.iter().filter(|value| !value.is_nil()), write)?;
    out.finish()
}

fn double_quote(out: &mut Buffer, value: &Value) -> Result<()> {
    quote::write(out, &fmt::to_string(value)?, Quoting::STRING);
    Ok(())
}

fn single_quote(out: &mut Buffer, value: &Value) -> Result<()> {
    out.push("'");
    fmt::write(out, value)?;
    out.push("'");
    Ok(())
}

fn printed(args: &[Value]) -> Result<Value> {
    let shown = |value: &Value| {
        if value.is_nil() {
            "<no value>".into()
        } else {
            value.clone()
        }
    };
    fmt::sprint(&args.iter().map(shown).collect::<Vec<_>>())
}

fn html(args: &[Value]) -> Result<Value> {
    let text = printed(args)?;
    limits::spend(text.as_bytes().len() / 4);
    Buffer::build(|out| {
        for &byte in text.as_bytes() {
            match byte {
                0 => out.push_char(char::REPLACEMENT_CHARACTER),
                b'"' | b'\'' => write!(out, "&#{byte};"),
                b'&' => out.push("&amp;"),
                b'<' => out.push("&lt;"),
                b'>' => out.push("&gt;"),
                _ => out.push([byte]),
            }
        }
    })
}

fn javascript(args: &[Value]) -> Result<Value> {
    let text = printed(args)?;
    Buffer::build(|out| {
        for (c, bytes) in unicode::pieces(text.as_bytes()) {
            match c {
                '\\' | '\'' | '"' => write!(out, "\\{c}"),
                _ if c == '\x7f' || (unicode::is_print(c) && !"<>&=".contains(c)) => {
                    out.push(bytes);
                }
                _ => write!(out, "\\u{:04X}", u32::from(c)),
            }
        }
    })
}
