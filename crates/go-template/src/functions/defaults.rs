//! Choosing among values by whether they are empty.

use crate::Param::{Any, Bool, String};
use crate::{Error, Function, Value};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("default", &[Any, Any], |a| {
        Ok(a.get(1)
            .filter(|given| given.is_true())
            .unwrap_or(&a[0])
            .clone())
    })
    .variadic(),
    Function::new("empty", &[Any], |a| Ok((!a[0].is_true()).into())),
    Function::new("coalesce", &[Any], |a| {
        Ok(a.iter()
            .find(|value| value.is_true())
            .cloned()
            .unwrap_or_default())
    })
    .variadic(),
    Function::new("all", &[Any], |a| Ok(a.iter().all(Value::is_true).into())).variadic(),
    Function::new("any", &[Any], |a| Ok(a.iter().any(Value::is_true).into())).variadic(),
    Function::new("ternary", &[Any, Any, Bool], |a| {
        Ok(a[usize::from(!a[2].is_true())].clone())
    }),
    Function::new("fail", &[String], |a| Err(Error::raised(a[0].to_text()))),
];
