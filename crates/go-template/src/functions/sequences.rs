//! Runs of integers.

use crate::Param::Int;
use crate::buffer::Buffer;
use crate::{Function, List, Result, Value, limits, types};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("until", &[Int], |a| {
        list(run(0, a[0].int(), a[0].int().signum()))
    }),
    Function::new("untilStep", &[Int, Int, Int], |a| {
        list(run(a[0].int(), a[1].int(), a[2].int()))
    }),
    Function::new("seq", &[Int], sequence).variadic(),
];

/// From `start` up to but not including `end`. A step that leads away gives nothing.
fn run(start: i64, end: i64, step: i64) -> impl Iterator<Item = i64> {
    std::iter::successors(Some(start), move |number| number.checked_add(step))
        .take_while(move |number| step != 0 && end.cmp(number) == step.cmp(&0))
}

fn list(numbers: impl Iterator<Item = i64>) -> Result<Value> {
    Ok(List::bounded(&types::INTS, numbers.map(Value::Int))?.into())
}

fn sequence(args: &[Value]) -> Result<Value> {
    let (start, step, end) = match args {
        [end] => (1, None, end.int()),
        [start, end] => (start.int(), None, end.int()),
        [start, step, end] => (start.int(), Some(step.int()), end.int()),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = limits::collect(run(
        start,
        end.wrapping_add(direction),
        step.unwrap_or(direction),
    ))?;
    Buffer::join(numbers.iter().map(i64::to_string), b" ")
}
