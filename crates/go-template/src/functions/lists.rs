//! Lists. Each function takes a list of any type, and most give a new `[]any`.

use std::collections::HashSet;

use super::cast::to_integer;
use super::{nil_dereference, runtime_error};
use crate::Param::{Any, Int};
use crate::{Error, Function, List, Result, Value, limits, types};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("list", &[Any], |a| collect(a.iter().cloned()))
        .variadic()
        .also(&["tuple"]),
    Function::new("append", &[Any, Any], |a| {
        collect(
            list(&a[0], "push on")?
                .items()
                .iter()
                .chain(&a[1..])
                .cloned(),
        )
    })
    .also(&["push", "mustAppend", "mustPush"]),
    Function::new("prepend", &[Any, Any], |a| {
        collect(
            a[1..]
                .iter()
                .chain(&*list(&a[0], "prepend on")?.items())
                .cloned(),
        )
    })
    .also(&["mustPrepend"]),
    Function::new("concat", &[Any], concat).variadic(),
    Function::new("first", &[Any], |a| {
        Ok(list(&a[0], "find first on")?
            .values()
            .next()
            .unwrap_or_default())
    })
    .also(&["mustFirst"]),
    Function::new("last", &[Any], |a| {
        Ok(list(&a[0], "find last on")?
            .values()
            .next_back()
            .unwrap_or_default())
    })
    .also(&["mustLast"]),
    Function::new("rest", &[Any], |a| {
        Ok(remainder(
            list(&a[0], "find rest on")?.items().split_first(),
        ))
    })
    .also(&["mustRest"]),
    Function::new("initial", &[Any], |a| {
        Ok(remainder(
            list(&a[0], "find initial on")?.items().split_last(),
        ))
    })
    .also(&["mustInitial"]),
    Function::new("reverse", &[Any], |a| {
        collect(list(&a[0], "find reverse on")?.values().rev())
    })
    .also(&["mustReverse"]),
    Function::new("compact", &[Any], |a| {
        collect(list(&a[0], "compact on")?.values().filter(Value::is_true))
    })
    .also(&["mustCompact"]),
    Function::new("uniq", &[Any], unique).also(&["mustUniq"]),
    Function::new("without", &[Any, Any], without)
        .variadic()
        .also(&["mustWithout"]),
    Function::new("has", &[Any, Any], |a| {
        Ok((!a[1].is_nil() && contains(&list(&a[1], "find has on")?.items(), &a[0])?).into())
    })
    .also(&["mustHas"]),
    Function::new("slice", &[Any, Any], slice)
        .variadic()
        .also(&["mustSlice"]),
    Function::new("chunk", &[Int, Any], chunk).also(&["mustChunk"]),
];

fn list_or(value: &Value, complaint: impl FnOnce(&str) -> String) -> Result<List> {
    match value {
        Value::List(list) => Ok(list.clone()),
        Value::Bytes(bytes) => List::of_bytes(bytes),
        Value::Nil => Err(nil_dereference()),
        _ => Err(Error::new(complaint(value.kind()))),
    }
}

fn list(value: &Value, action: &str) -> Result<List> {
    list_or(value, |kind| format!("Cannot {action} type {kind}"))
}

fn collect(items: impl IntoIterator<Item = Value>) -> Result<Value> {
    Ok(List::bounded(&types::LIST, items)?.into())
}

fn remainder(split: Option<(&Value, &[Value])>) -> Value {
    split
        .map_or_else(
            || List::nil(&types::LIST),
            |(_, others)| others.to_vec().into(),
        )
        .into()
}

fn concat(args: &[Value]) -> Result<Value> {
    let lists = args
        .iter()
        .map(|value| list_or(value, |kind| format!("Cannot concat type {kind} as list")));
    let lists = lists
        .map(|list| limits::step().and(list))
        .collect::<Result<Vec<_>>>()?;
    if lists.iter().all(List::is_empty) {
        return Ok(List::nil(&types::LIST).into());
    }
    collect(lists.iter().flat_map(List::values))
}

fn contains(items: &[Value], wanted: &Value) -> Result<bool> {
    for item in items {
        if item.deep_equals(wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn unique(args: &[Value]) -> Result<Value> {
    let (mut kept, mut strings) = (Vec::new(), HashSet::new());
    for item in list(&args[0], "find uniq on")?.values() {
        limits::afford(2 + item.as_bytes().len() / 16)?;
        let is_new = match &item {
            Value::String(text) => strings.insert(text.clone()),
            _ => !contains(&kept, &item)?,
        };
        kept.extend(is_new.then_some(item));
    }
    Ok(List::from(kept).into())
}

fn without(args: &[Value]) -> Result<Value> {
    let mut kept = Vec::new();
    for item in list(&args[0], "find without on")?.values() {
        kept.extend((!contains(&args[1..], &item)?).then_some(item));
    }
    Ok(List::from(kept).into())
}

fn slice(args: &[Value]) -> Result<Value> {
    let list = list_or(&args[0], |kind| {
        format!("list should be type of slice or array but {kind}")
    })?;
    if list.is_empty() {
        return Ok(Value::Nil);
    }
    let bound = |index: usize, default| {
        args.get(index).map_or(default, |bound| {
            to_integer(bound).try_into().unwrap_or(usize::MAX)
        })
    };
    let range = bound(1, 0)..bound(2, list.len());
    let part = match &args[0] {
        Value::Bytes(bytes) => bytes.get(range).map(|part| Value::Bytes(part.into())),
        _ => list
            .items()
            .get(range)
            .map(|part| List::typed(list.go_type(), part.to_vec()).into()),
    };
    part.ok_or_else(|| Error::new("reflect.Value.Slice: slice index out of bounds"))
}

fn chunk(args: &[Value]) -> Result<Value> {
    let (size, list) = (args[0].int(), list(&args[1], "chunk")?);
    let chunks = match usize::try_from(size) {
        Ok(size @ 1..) => list
            .items()
            .chunks(size)
            .map(|chunk| List::from(chunk.to_vec()).into())
            .collect(),
        // Sprig's count of chunks comes to nothing here, so it never meets the negative size.
        Err(_) if list.len() > 1 && Value::count(list.len() - 1).int() + size <= 0 => Vec::new(),
        _ => return Err(runtime_error("makeslice: len out of range")),
    };
    Ok(List::typed(&types::LISTS, chunks).into())
}
