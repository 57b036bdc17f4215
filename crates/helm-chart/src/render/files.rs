//! `.Files`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use go_template::{Element, Error, Function, List, Map, Param, Str, Type, Value, limits};

use super::encodings::to_yaml;
use crate::chart::File;
use crate::glob;

static FILES: Type = Type {
    name: "engine.files",
    element: Element::Bytes,
    methods: &[
        Function::new("Get", &[Param::String], |args| {
            Ok(Value::String(content(args).unwrap_or_else(empty)))
        }),
        Function::new("GetBytes", &[Param::String], |args| {
            Ok(Value::Bytes(content(args).unwrap_or_else(empty)))
        }),
        Function::new("Lines", &[Param::String], lines),
        Function::new("Glob", &[Param::String], matching),
        Function::new("AsConfig", &[], |args| {
            by_base_name(&args[0], |data| data.into())
        }),
        Function::new("AsSecrets", &[], |args| {
            by_base_name(&args[0], |data| STANDARD.encode(data).into())
        }),
    ],
};

pub(super) fn to_value(files: &[File]) -> Value {
    Map::typed(
        &FILES,
        files
            .iter()
            .map(|file| (file.name.as_str(), Value::Bytes(Str::from(&*file.data)))),
    )
    .into()
}

fn empty() -> Str {
    Str::from("")
}

fn content(args: &[Value]) -> Option<Str> {
    match args[0].as_map()?.get(args[1].as_bytes())? {
        Value::Bytes(data) => Some(data),
        _ => None,
    }
}

fn lines(args: &[Value]) -> Result<Value, Error> {
    match content(args) {
        None => Ok(List::strings(Vec::<Str>::new()).into()),
        Some(data) if data.is_empty() => Err(Error::new("the file is empty")),
        Some(data) => Ok(List::strings(
            data.strip_suffix(b"\n")
                .unwrap_or(&data)
                .split(|&byte| byte == b'\n'),
        )
        .into()),
    }
}

/// As in Helm, a malformed pattern matches every file.
fn matching(args: &[Value]) -> Result<Value, Error> {
    const STEPS_PER_PATTERN_BYTE: usize = 100;
    let files = args[0].as_map().cloned().unwrap_or_default();
    let files = files.entries();
    limits::afford(STEPS_PER_PATTERN_BYTE * (args[1].as_bytes().len() + 10) + files.len())?;
    let pattern = glob::files_pattern(&args[1].to_text());
    let matched = files.iter().filter(|(name, _)| {
        pattern
            .as_ref()
            .is_none_or(|regex| regex.is_match(&name.to_text()))
    });
    Ok(Map::typed(
        &FILES,
        matched.map(|(name, data)| (name.clone(), data.clone())),
    )
    .into())
}

fn by_base_name(files: &Value, encode: fn(&[u8]) -> Value) -> Result<Value, Error> {
    let files = files.as_map().cloned().unwrap_or_default();
    let files = files.entries();
    let named = files.iter().map(|(name, data)| {
        (
            glob::base_name(&name.to_text()).to_owned(),
            encode(data.as_bytes()),
        )
    });
    to_yaml(&named.collect::<Map>().into())
}
