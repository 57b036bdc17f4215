//! Paths with slashes. The `os` variants are the same on every system, so that a chart renders
//! alike wherever it is planned.

use bstr::ByteSlice;

use crate::Param::String;
use crate::{Function, limits};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("base", &[String], |a| Ok(base(a[0].as_bytes()).into())).also(&["osBase"]),
    Function::new("dir", &[String], |a| {
        Ok(clean(split(a[0].as_bytes()).0).into())
    })
    .also(&["osDir"]),
    Function::new("clean", &[String], |a| Ok(clean(a[0].as_bytes()).into())).also(&["osClean"]),
    Function::new("ext", &[String], |a| Ok(extension(a[0].as_bytes()).into())).also(&["osExt"]),
    Function::new("isAbs", &[String], |a| {
        Ok(a[0].as_bytes().starts_with(b"/").into())
    })
    .also(&["osIsAbs"]),
];

/// Cuts after the last slash.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.rfind_byte(b'/').map_or(0, |slash| slash + 1))
}

fn base(path: &[u8]) -> &[u8] {
    match split(path.trim_end_with(|c| c == '/')).1 {
        [] if path.is_empty() => b".",
        [] => b"/",
        name => name,
    }
}

fn extension(path: &[u8]) -> &[u8] {
    let name = split(path).1;
    &name[name.rfind_byte(b'.').unwrap_or(name.len())..]
}

fn clean(path: &[u8]) -> Vec<u8> {
    limits::spend(path.len() / 4);
    let is_absolute = path.starts_with(b"/");
    let mut cleaned = Vec::new();
    for name in path
        .split_str("/")
        .filter(|name| !matches!(*name, b"" | b"."))
    {
        let (parent, last) = split(&cleaned);
        if name == b".." && !matches!(last, b"" | b"..") {
            cleaned.truncate(parent.len() - 1);
        } else if name != b".." || !is_absolute {
            cleaned.extend(b"/".iter().chain(name));
        }
    }
    match (cleaned.is_empty(), is_absolute) {
        (true, true) => b"/".into(),
        (true, false) => b".".into(),
        (false, true) => cleaned,
        (false, false) => cleaned.split_off(1),
    }
}
