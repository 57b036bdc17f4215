//! Times and durations.

use super::cast::parse_decimal;
use crate::Param::{self, Any, String};
use crate::go::time::{Duration, NANOS_PER_SECOND, TIME, Time, Zone, time};
use crate::{Error, Function, Result, Value, limits};

const HTML_DATE: &[u8] = b"2006-01-02";
const STEPS_TO_LOAD_ZONE: usize = 200;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("now", &[], |_| Ok(Value::object(Time::now()))),
    Function::new("date", &[String, Any], |a| {
        format(a[0].as_bytes(), &a[1], None)
    }),
    Function::new("dateInZone", &[String, Any, String], |a| {
        format(a[0].as_bytes(), &a[1], a.get(2))
    })
    .also(&["date_in_zone"]),
    Function::new("htmlDate", &[Any], |a| format(HTML_DATE, &a[0], None)),
    Function::new("htmlDateInZone", &[Any, String], |a| {
        format(HTML_DATE, &a[0], a.get(1))
    }),
    Function::new("unixEpoch", &[Param::Object(&TIME)], |a| {
        Ok(time(&a[0])?.seconds.to_string().into())
    }),
    Function::new("toDate", &[String, String], |a| {
        parse(a).or_else(|error| error.swallow(Value::object(Time::zero())))
    }),
    Function::new("mustToDate", &[String, String], parse),
    Function::new("dateModify", &[String, Param::Object(&TIME)], |a| {
        modify(a).or_else(|error| error.swallow(a[1].clone()))
    })
    .also(&["date_modify"]),
    Function::new("mustDateModify", &[String, Param::Object(&TIME)], modify)
        .also(&["must_date_modify"]),
    Function::new("ago", &[Any], |a| {
        Ok(Time::now()
            .since(&moment(&a[0]))
            .round(NANOS_PER_SECOND)
            .to_string()
            .into())
    }),
    Function::new("duration", &[Any], |a| {
        Ok(of_seconds(&a[0]).to_string().into())
    }),
    Function::new("durationRound", &[Any], |a| Ok(in_largest_unit(&a[0]))),
];

/// A time or Unix seconds. Anything else, a float too, means now.
fn moment(value: &Value) -> Time {
    match value {
        Value::Int(seconds) | Value::Int64(seconds) => Time::unix(*seconds),
        _ => value.downcast().cloned().unwrap_or_else(Time::now),
    }
}

fn format(layout: &[u8], value: &Value, zone: Option<&Value>) -> Result<Value> {
    let zone = zone.map_or(Zone::Local, |name| {
        limits::spend(STEPS_TO_LOAD_ZONE);
        Zone::load(&name.to_text()).unwrap_or(Zone::Utc)
    });
    moment(value).in_zone(zone).format(layout)
}

fn parse(args: &[Value]) -> Result<Value> {
    Time::parse(args[0].as_bytes(), args[1].as_bytes()).map(Value::object)
}

fn modify(args: &[Value]) -> Result<Value> {
    Ok(Value::object(
        time(&args[1])?.plus(
            go_duration::parse(&args[0].to_text())
                .map_err(|error| Error::new(format!("time: {error}")))?,
        ),
    ))
}

/// Sprig takes a string or an `int64`, but not an `int`.
fn of_seconds(value: &Value) -> Duration {
    let seconds = match value {
        Value::String(_) => parse_decimal(value),
        Value::Int64(seconds) => *seconds,
        _ => 0,
    };
    Duration(seconds.wrapping_mul(NANOS_PER_SECOND))
}

fn in_largest_unit(value: &Value) -> Value {
    const DAY: u64 = 86_400;
    const UNITS: [(u64, &str); 6] = [
        (365 * DAY, "y"),
        (30 * DAY, "mo"),
        (DAY, "d"),
        (3600, "h"),
        (60, "m"),
        (1, "s"),
    ];
    let nanos = match value {
        Value::String(text) => go_duration::parse(&text.to_text()).unwrap_or(0),
        Value::Int64(nanos) => *nanos,
        _ => value.downcast().map_or(0, |time| Time::now().since(time).0),
    };
    let nanos = nanos.unsigned_abs();
    let mut units = UNITS
        .into_iter()
        .map(|(seconds, name)| (seconds * NANOS_PER_SECOND.unsigned_abs(), name));
    units
        .find(|&(unit, _)| nanos > unit)
        .map_or("0s".into(), |(unit, name)| {
            format!("{}{name}", nanos / unit).into()
        })
}
