//! Types and kinds, and whole values compared or copied.

use crate::Param::{Any, String};
use crate::{Error, Function, List, Result, Value, limits};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("typeOf", &[Any], |a| Ok(a[0].type_name().into())),
    Function::new("kindOf", &[Any], |a| Ok(a[0].kind().into())),
    Function::new("typeIs", &[String, Any], |a| {
        Ok(names(&a[0], a[1].type_name()).into())
    }),
    Function::new("kindIs", &[String, Any], |a| {
        Ok(names(&a[0], a[1].kind()).into())
    }),
    Function::new("typeIsLike", &[String, Any], |a| {
        let name = a[1].type_name();
        Ok((names(&a[0], name) || names(&a[0], name.trim_start_matches('*'))).into())
    }),
    Function::new("deepEqual", &[Any, Any], |a| {
        Ok(a[0].deep_equals(&a[1])?.into())
    }),
    Function::new("deepCopy", &[Any], |a| match &a[0] {
        Value::Nil => Err(Error::new(
            "reflect: call of reflect.Value.Type on zero Value",
        )),
        value => deep_copy(value),
    })
    .also(&["mustDeepCopy"]),
];

fn names(value: &Value, name: &str) -> bool {
    value.as_bytes() == name.as_bytes()
}

/// Strings and objects cannot change, so the copy shares them.
fn deep_copy(value: &Value) -> Result<Value> {
    match value {
        Value::List(list) if !list.is_nil() => limits::descend(|| {
            let copy = limits::holding(size_of_val(&*list.items()), || {
                list.items().iter().map(deep_copy).collect::<Result<_>>()
            });
            Ok(List::typed(list.go_type(), copy?).into())
        }),
        Value::Map(map) if !map.is_nil() => {
            limits::descend(|| Ok(map.try_map_values(deep_copy)?.into()))
        }
        _ => Ok(value.clone()),
    }
}
