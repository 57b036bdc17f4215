//! Maps. Where Go gives keys or values in a random order, these give them sorted by key.

use std::collections::BTreeSet;

use crate::Param::{self, Any, String};
use crate::{Error, Function, List, Map, Result, Value, fmt, limits, types};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("dict", &[Any], dict).variadic(),
    Function::new("get", &[Param::Map, String], |a| {
        Ok(map(&a[0])?
            .get(a[1].as_bytes())
            .unwrap_or_else(|| "".into()))
    }),
    Function::new("hasKey", &[Param::Map, String], |a| {
        Ok(map(&a[0])?.entries().contains_key(a[1].as_bytes()).into())
    }),
    Function::new("set", &[Param::Map, String, Any], set),
    Function::new("unset", &[Param::Map, String], |a| {
        map(&a[0])?.remove(a[1].as_bytes());
        Ok(a[0].clone())
    }),
    Function::new("pluck", &[String, Param::Map], |a| {
        Ok(maps(&a[1..])
            .filter_map(|map| map.get(a[0].as_bytes()))
            .collect::<List>()
            .into())
    })
    .variadic(),
    Function::new("keys", &[Param::Map], |a| {
        Ok(List::bounded(
            &types::STRINGS,
            maps(a).flat_map(Map::snapshot).map(|(key, _)| key),
        )?
        .into())
    })
    .variadic(),
    Function::new("values", &[Param::Map], |a| {
        Ok(map(&a[0])?
            .entries()
            .values()
            .cloned()
            .collect::<List>()
            .into())
    }),
    Function::new("pick", &[Param::Map, String], pick).variadic(),
    Function::new("omit", &[Param::Map, String], omit).variadic(),
    Function::new("dig", &[Any], dig).variadic(),
];

/// Go's assertion that a value is a `map[string]any`, which a named type such as `.Values` fails.
pub(super) fn map(value: &Value) -> Result<&Map> {
    value
        .as_map()
        .filter(|map| std::ptr::eq(map.go_type(), &raw const types::MAP))
        .ok_or_else(|| not_a(types::MAP.name, value))
}

fn not_a(wanted: &str, value: &Value) -> Error {
    let found = if value.is_nil() {
        "nil"
    } else {
        value.type_name()
    };
    Error::new(format!(
        "interface conversion: interface {{}} is {found}, not {wanted}"
    ))
}

pub(super) fn maps(values: &[Value]) -> impl Iterator<Item = &Map> {
    values.iter().filter_map(Value::as_map)
}

fn dict(args: &[Value]) -> Result<Value> {
    let entry = |pair: &[Value]| {
        Ok((
            fmt::to_string(&pair[0])?,
            pair.get(1).cloned().unwrap_or_else(|| "".into()),
        ))
    };
    Ok(args.chunks(2).map(entry).collect::<Result<Map>>()?.into())
}

fn set(args: &[Value]) -> Result<Value> {
    let map = map(&args[0])?;
    if map.is_nil() {
        return Err(Error::new("assignment to entry in nil map"));
    }
    map.insert(fmt::to_string(&args[1])?, args[2].clone());
    Ok(args[0].clone())
}

fn pick(args: &[Value]) -> Result<Value> {
    let entries = map(&args[0])?.entries();
    let picked = args[1..]
        .iter()
        .filter_map(|key| entries.get_key_value(key.as_bytes()));
    Ok(picked
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect::<Map>()
        .into())
}

fn omit(args: &[Value]) -> Result<Value> {
    let omitted: BTreeSet<_> = args[1..].iter().map(Value::as_bytes).collect();
    let entries = map(&args[0])?.snapshot();
    limits::spend(entries.len());
    Ok(entries
        .into_iter()
        .filter(|(key, _)| !omitted.contains(&**key))
        .collect::<Map>()
        .into())
}

fn dig(args: &[Value]) -> Result<Value> {
    let [keys @ .., default, root] = args else {
        return Err(too_few_to_dig());
    };
    if keys.is_empty() {
        return Err(too_few_to_dig());
    }
    map(root)?;
    if let Some(key) = keys.iter().find(|key| !matches!(key, Value::String(_))) {
        return Err(not_a("string", key));
    }
    let mut current = root.clone();
    for key in keys {
        let Some(next) = map(&current)?.get(key.as_bytes()) else {
            return Ok(default.clone());
        };
        current = next;
    }
    Ok(current)
}

fn too_few_to_dig() -> Error {
    Error::new("dig needs at least three arguments")
}
