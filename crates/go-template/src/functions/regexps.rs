//! Regular expressions. The pattern comes first, then the text.

use std::rc::Rc;

use crate::Param::{self, Int, String};
use crate::buffer::Buffer;
use crate::go::regexp::Regexp;
use crate::{Function, List, Result, Value, limits, types};

const TWO: &[Param] = &[String; 2];
const THREE: &[Param] = &[String; 3];
const COUNTED: &[Param] = &[String, String, Int];

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("regexMatch", TWO, |a| {
        is_match(a).or_else(|error| error.swallow(false.into()))
    }),
    Function::new("mustRegexMatch", TWO, is_match),
    Function::new("regexFind", TWO, |a| find(&*compile(a)?, a)).also(&["mustRegexFind"]),
    Function::new("regexFindAll", COUNTED, |a| find_all(&*compile(a)?, a))
        .also(&["mustRegexFindAll"]),
    Function::new("regexReplaceAll", THREE, |a| {
        replace(&*compile(a)?, a, true)
    })
    .also(&["mustRegexReplaceAll"]),
    Function::new("regexReplaceAllLiteral", THREE, |a| {
        replace(&*compile(a)?, a, false)
    })
    .also(&["mustRegexReplaceAllLiteral"]),
    Function::new("regexSplit", COUNTED, |a| split(&*compile(a)?, a)).also(&["mustRegexSplit"]),
    Function::new("regexQuoteMeta", &[String], quote_meta),
];

fn compile(args: &[Value]) -> Result<Rc<Regexp>> {
    Regexp::compile(args[0].as_bytes())
}

/// A negative count means no limit.
fn most(count: &Value) -> usize {
    count.int().try_into().unwrap_or(usize::MAX)
}

fn is_match(args: &[Value]) -> Result<Value> {
    Ok(compile(args)?.is_match(args[1].as_bytes())?.into())
}

fn find(regexp: &Regexp, args: &[Value]) -> Result<Value> {
    let text = args[1].as_bytes();
    Ok(text[regexp.find(text, 1)?.pop().unwrap_or_default()].into())
}

fn find_all(regexp: &Regexp, args: &[Value]) -> Result<Value> {
    let text = args[1].as_bytes();
    let matches = regexp.find(text, most(&args[2]))?;
    if matches.is_empty() {
        return Ok(List::nil(&types::STRINGS).into());
    }
    Ok(List::strings(matches.into_iter().map(|found| &text[found])).into())
}

fn replace(regexp: &Regexp, args: &[Value], may_refer: bool) -> Result<Value> {
    let (text, replacement) = (args[1].as_bytes(), args[2].as_bytes());
    let refers = may_refer && replacement.contains(&b'$');
    let (mut out, mut copied) = (Buffer::default(), 0);
    regexp.search(text, usize::MAX, refers, |groups| {
        let found = groups[0].clone().unwrap_or_default();
        out.push(&text[copied..found.start]);
        copied = found.end;
        if refers {
            regexp.expand(&mut out, replacement, text, groups);
        } else {
            out.push(replacement);
        }
    })?;
    out.push(&text[copied..]);
    out.finish()
}

fn split(regexp: &Regexp, args: &[Value]) -> Result<Value> {
    let (text, most) = (args[1].as_bytes(), most(&args[2]));
    if most == 0 {
        return Ok(List::nil(&types::STRINGS).into());
    }
    if text.is_empty() && !args[0].as_bytes().is_empty() {
        return Ok(List::strings([""]).into());
    }
    let (mut parts, mut last) = (Vec::new(), 0..0);
    for found in regexp.find(text, most)? {
        if parts.len() == most - 1 {
            break;
        }
        // An empty match at either end separates nothing.
        parts.extend((found.end > 0).then(|| &text[last.end..found.start]));
        last = found;
    }
    parts.extend((last.start < text.len()).then(|| &text[last.end..]));
    Ok(List::strings(parts).into())
}

fn quote_meta(args: &[Value]) -> Result<Value> {
    limits::spend(args[0].as_bytes().len() / 4);
    Buffer::build(|out| {
        for &byte in args[0].as_bytes() {
            out.push(if br"\.+*?()|[]{}^$".contains(&byte) {
                r"\"
            } else {
                ""
            });
            out.push([byte]);
        }
    })
}
