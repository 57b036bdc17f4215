//! Integer arithmetic, which wraps around, and rounding.

use super::cast::{to_float, to_integer};
use super::runtime_error;
use crate::Param::{Any, Float, Int};
use crate::{Function, Result, Value};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("add1", &[Any], |a| {
        Ok(Value::Int64(to_integer(&a[0]).wrapping_add(1)))
    }),
    Function::new("add", &[Any], |a| Ok(fold(a, i64::wrapping_add))).variadic(),
    Function::new("sub", &[Any, Any], |a| Ok(fold(a, i64::wrapping_sub))),
    Function::new("mul", &[Any, Any], |a| Ok(fold(a, i64::wrapping_mul))).variadic(),
    Function::new("div", &[Any, Any], |a| divide(a, i64::wrapping_div)),
    Function::new("mod", &[Any, Any], |a| divide(a, i64::wrapping_rem)),
    Function::new("max", &[Any, Any], |a| Ok(fold(a, i64::max)))
        .variadic()
        .also(&["biggest"]),
    Function::new("min", &[Any, Any], |a| Ok(fold(a, i64::min))).variadic(),
    Function::new("maxf", &[Any, Any], |a| Ok(extreme(a, 1.0))).variadic(),
    Function::new("minf", &[Any, Any], |a| Ok(extreme(a, -1.0))).variadic(),
    Function::new("ceil", &[Any], |a| Ok(to_float(&a[0]).ceil().into())),
    Function::new("floor", &[Any], |a| Ok(to_float(&a[0]).floor().into())),
    Function::new("round", &[Any, Int, Float], |a| Ok(round(a).into())).variadic(),
];

fn fold(args: &[Value], combine: fn(i64, i64) -> i64) -> Value {
    Value::Int64(args.iter().map(to_integer).reduce(combine).unwrap_or(0))
}

fn divide(args: &[Value], divide: fn(i64, i64) -> i64) -> Result<Value> {
    if to_integer(&args[1]) == 0 {
        return Err(runtime_error("integer divide by zero"));
    }
    Ok(fold(args, divide))
}

/// The number furthest in `direction`. NaN beats all but infinity.
fn extreme(args: &[Value], direction: f64) -> Value {
    let numbers = || args.iter().map(|value| to_float(value) * direction);
    let furthest = numbers()
        .filter(|number| !number.is_nan())
        .max_by(f64::total_cmp);
    let furthest =
        furthest.filter(|&furthest| furthest == f64::INFINITY || !numbers().any(f64::is_nan));
    (furthest.unwrap_or(f64::NAN) * direction).into()
}

/// A negative number has a negative fraction, so it always goes down.
fn round(args: &[Value]) -> f64 {
    let scale = power_of_ten(args[1].int());
    let scaled = to_float(&args[0]) * scale;
    let rounded = if scaled.fract() >= args.get(2).map_or(0.5, to_float) {
        scaled.ceil()
    } else {
        scaled.floor()
    };
    rounded / scale
}

/// By repeated squaring, which rounds as Go's `math.Pow` does.
fn power_of_ten(exponent: i64) -> f64 {
    let squares = std::iter::successors(Some(10.0_f64), |square| Some(square * square));
    let factors = (0..u64::BITS)
        .zip(squares)
        .filter(|(bit, _)| exponent.unsigned_abs() >> bit & 1 == 1);
    let power: f64 = factors.map(|(_, square)| square).product();
    if exponent < 0 { power.recip() } else { power }
}
