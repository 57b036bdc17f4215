//! Merging maps in place. What comes from a source is shared with it, not copied.

use super::dicts::{map, maps};
use crate::{Element, Error, Function, Map, Param, Result, Value, limits};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("merge", &[Param::Map, Param::Map], |a| {
        merge_all(a, Winner::Target)
    })
    .variadic()
    .also(&["mustMerge"]),
    Function::new("mergeOverwrite", &[Param::Map, Param::Map], |a| {
        merge_all(a, Winner::Source)
    })
    .variadic()
    .also(&["mustMergeOverwrite"]),
];

#[derive(Clone, Copy, PartialEq)]
enum Winner {
    /// Unless its value is empty: `false` and 0 give way too.
    Target,
    /// Even with an empty value, or nil.
    Source,
}

fn merge_all(args: &[Value], winner: Winner) -> Result<Value> {
    let mut target = map(&args[0])?.clone();
    for source in maps(&args[1..]) {
        if target.is_nil() && !source.is_nil() {
            target = Map::default();
        }
        merge(&target, source, winner)?;
    }
    Ok(target.into())
}

fn merge(target: &Map, source: &Map, winner: Winner) -> Result<()> {
    if target.is_nil() || target.address() == source.address() {
        return Ok(());
    }
    let (entries, element) = (source.snapshot(), target.go_type().element);
    let merge_entries = || {
        for (key, offered) in entries {
            limits::afford(2 + key.len() / 64)?;
            if !takes(target.get(&key), &offered, winner)? {
                continue;
            }
            if element != Element::Any && element != source.go_type().element {
                let wanted = element.zero().type_name();
                return Err(Error::new(format!(
                    "reflect.Value.SetMapIndex: value of type interface {{}} is not assignable to type {wanted}"
                )));
            }
            target.insert(key, offered);
        }
        Ok(())
    };
    limits::holding(source.len() * size_of::<[Value; 2]>(), || {
        limits::descend(merge_entries)
    })
}

/// Whether `offered` replaces what is `present`. Two maps are merged instead.
fn takes(present: Option<Value>, offered: &Value, winner: Winner) -> Result<bool> {
    Ok(match (present, offered) {
        (Some(Value::Map(present)), Value::Map(offered)) => {
            merge(&present, offered, winner)?;
            present.is_empty()
        }
        _ if winner == Winner::Source => true,
        (present, _) => !offered.is_nil() && !present.is_some_and(|present| present.is_true()),
    })
}
