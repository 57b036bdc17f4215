//! Times, durations, months, weekdays and zones as objects in a template.

use std::cmp::Ordering;

use super::{Civil, Duration, NANOS_PER_SECOND, Time, Zone};
use crate::go::number::to_float;
use crate::{Error, Function, Object, Param, Result, Type, Value};

static OTHER_TIME: [Param; 1] = [Param::Object(&TIME)];

pub(crate) static TIME: Type = Type::object(
    "time.Time",
    &[
        Function::new("Format", &[Param::String], |a| {
            time(&a[0])?.format(a[1].as_bytes())
        }),
        Function::new("String", &[], |a| {
            time(&a[0])?.format(b"2006-01-02 15:04:05.999999999 -0700 MST")
        }),
        Function::new("Year", &[], |a| part(a, |civil| civil.year)),
        Function::new("Day", &[], |a| part(a, |civil| civil.day)),
        Function::new("Hour", &[], |a| part(a, |civil| civil.hour)),
        Function::new("Minute", &[], |a| part(a, |civil| civil.minute)),
        Function::new("Second", &[], |a| part(a, |civil| civil.second)),
        Function::new("Nanosecond", &[], |a| part(a, |civil| civil.nanos)),
        Function::new("YearDay", &[], |a| {
            Ok(Value::Int(time(&a[0])?.local().0.day_of_year().into()))
        }),
        Function::new("Month", &[], month),
        Function::new("Weekday", &[], weekday),
        Function::new("Unix", &[], |a| unix(a, 1)),
        Function::new("UnixMilli", &[], |a| unix(a, 1_000)),
        Function::new("UnixMicro", &[], |a| unix(a, 1_000_000)),
        Function::new("UnixNano", &[], |a| unix(a, NANOS_PER_SECOND)),
        Function::new("UTC", &[], |a| {
            Ok(Value::object(time(&a[0])?.in_zone(Zone::Utc)))
        }),
        Function::new("Local", &[], |a| {
            Ok(Value::object(time(&a[0])?.in_zone(Zone::Local)))
        }),
        Function::new("Location", &[], |a| {
            Ok(Value::object(time(&a[0])?.zone.clone()))
        }),
        Function::new("In", &[Param::Object(&ZONE)], |a| {
            Ok(Value::object(
                time(&a[0])?.in_zone(a[1].downcast().cloned().unwrap_or(Zone::Utc)),
            ))
        }),
        Function::new("IsZero", &[], |a| {
            Ok((time(&a[0])?.since(&Time::zero()).0 == 0).into())
        }),
        Function::new("After", &OTHER_TIME, |a| Ok(order(a)?.is_gt().into())),
        Function::new("Before", &OTHER_TIME, |a| Ok(order(a)?.is_lt().into())),
        Function::new("Equal", &OTHER_TIME, |a| Ok(order(a)?.is_eq().into())),
        Function::new("Compare", &OTHER_TIME, |a| Ok(Value::Int(order(a)? as i64))),
        Function::new("Sub", &OTHER_TIME, |a| {
            Ok(Value::object(time(&a[0])?.since(time(&a[1])?)))
        }),
        Function::new("Add", &[Param::Duration], |a| {
            Ok(Value::object(time(&a[0])?.plus(a[1].int())))
        }),
        Function::new("AddDate", &[Param::Int; 3], add_date),
        Function::new("Truncate", &[Param::Duration], |a| to_multiple(a, 0)),
        Function::new("Round", &[Param::Duration], |a| {
            to_multiple(a, a[1].int().max(1) / 2)
        }),
    ],
);

static DURATION: Type = Type::object(
    "time.Duration",
    &[
        Function::new("String", &[], |a| {
            Ok(Duration(a[0].int()).to_string().into())
        }),
        Function::new("Hours", &[], |a| {
            Ok(in_units(&a[0], 3600 * NANOS_PER_SECOND))
        }),
        Function::new("Minutes", &[], |a| {
            Ok(in_units(&a[0], 60 * NANOS_PER_SECOND))
        }),
        Function::new("Seconds", &[], |a| Ok(in_units(&a[0], NANOS_PER_SECOND))),
        Function::new("Milliseconds", &[], |a| {
            Ok(Value::Int64(a[0].int() / 1_000_000))
        }),
        Function::new("Microseconds", &[], |a| {
            Ok(Value::Int64(a[0].int() / 1_000))
        }),
        Function::new("Nanoseconds", &[], |a| Ok(Value::Int64(a[0].int()))),
        Function::new("Abs", &[], |a| {
            Ok(Value::object(Duration(a[0].int().saturating_abs())))
        }),
        Function::new("Round", &[Param::Duration], |a| {
            Ok(Value::object(Duration(a[0].int()).round(a[1].int())))
        }),
        Function::new("Truncate", &[Param::Duration], |a| {
            Ok(Value::object(Duration(
                a[0].int() - a[0].int() % a[1].int().max(1),
            )))
        }),
    ],
);

static ZONE: Type = Type::object(
    "*time.Location",
    &[Function::new("String", &[], |a| {
        Ok(a[0].downcast().map_or("", Zone::name).into())
    })],
);

static MONTH: Type = Type::object("time.Month", &NAMED_METHODS);
static WEEKDAY: Type = Type::object("time.Weekday", &NAMED_METHODS);
static NAMED_METHODS: [Function; 1] = [Function::new("String", &[], |a| {
    Ok(a[0]
        .downcast()
        .map_or("", |named: &Named| named.name)
        .into())
})];

pub(crate) fn time(value: &Value) -> Result<&Time> {
    value.downcast().ok_or_else(|| Error::new("not a time"))
}

fn part(args: &[Value], pick: fn(Civil) -> i64) -> Result<Value> {
    Ok(Value::Int(pick(time(&args[0])?.local().1)))
}

fn month(args: &[Value]) -> Result<Value> {
    let time = time(&args[0])?;
    Ok(Value::object(Named {
        go_type: &MONTH,
        number: time.local().0.month(),
        name: time.month_name(),
    }))
}

fn weekday(args: &[Value]) -> Result<Value> {
    let time = time(&args[0])?;
    let number = time.local().0.weekday().to_sunday_zero_offset();
    Ok(Value::object(Named {
        go_type: &WEEKDAY,
        number,
        name: time.weekday_name(),
    }))
}

fn unix(args: &[Value], per_second: i64) -> Result<Value> {
    let time = time(&args[0])?;
    Ok(Value::Int64(
        time.seconds
            .wrapping_mul(per_second)
            .wrapping_add(time.nanos / (NANOS_PER_SECOND / per_second)),
    ))
}

fn order(args: &[Value]) -> Result<Ordering> {
    Ok(time(&args[0])?
        .total_nanos()
        .cmp(&time(&args[1])?.total_nanos()))
}

fn add_date(args: &[Value]) -> Result<Value> {
    let time = time(&args[0])?;
    let mut civil = time.local().1;
    for (part, amount) in [&mut civil.year, &mut civil.month, &mut civil.day]
        .into_iter()
        .zip(&args[1..])
    {
        *part = part.wrapping_add(amount.int());
    }
    Ok(Value::object(Time::at(civil, time.zone.clone())))
}

/// Moves the time forward by `bias`, then back to a multiple of the unit since the zero time.
fn to_multiple(args: &[Value], bias: i64) -> Result<Value> {
    let time = time(&args[0])?.plus(bias);
    let excess =
        (time.total_nanos() - Time::zero().total_nanos()).rem_euclid(args[1].int().max(1).into());
    Ok(Value::object(time.plus(Duration::saturating(-excess).0)))
}

fn in_units(duration: &Value, unit: i64) -> Value {
    Value::Float(to_float(duration.int() / unit) + to_float(duration.int() % unit) / to_float(unit))
}

impl Object for Time {
    fn go_type(&self) -> &'static Type {
        &TIME
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let seconds = self.seconds.wrapping_sub(Self::zero().seconds);
        vec![
            ("wall", Value::Int64(self.nanos)),
            ("ext", Value::Int64(seconds)),
            ("loc", self.zone.name().into()),
        ]
    }

    fn to_json(&self) -> Value {
        self.format(b"2006-01-02T15:04:05.999999999Z07:00")
            .unwrap_or_default()
    }
}

impl Object for Duration {
    fn go_type(&self) -> &'static Type {
        &DURATION
    }

    fn underlying(&self) -> Option<Value> {
        Some(Value::Int64(self.0))
    }
}

impl Object for Zone {
    fn go_type(&self) -> &'static Type {
        &ZONE
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        vec![("name", self.name().into())]
    }
}

/// A month or a weekday.
struct Named {
    go_type: &'static Type,
    number: i8,
    name: &'static str,
}

impl Object for Named {
    fn go_type(&self) -> &'static Type {
        self.go_type
    }

    fn underlying(&self) -> Option<Value> {
        Some(Value::Int(self.number.into()))
    }
}
