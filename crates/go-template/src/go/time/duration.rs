use std::fmt;

use super::quoted;
use crate::go::number::{to_float, truncate};

use crate::{Error, Result};

pub(crate) const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// Nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Duration(pub(crate) i64);

impl Duration {
    pub(super) fn saturating(nanos: i128) -> Self {
        Self(
            nanos
                .try_into()
                .unwrap_or(if nanos < 0 { i64::MIN } else { i64::MAX }),
        )
    }

    /// To the nearest multiple of `unit`, halves going away from zero.
    pub(crate) fn round(self, unit: i64) -> Self {
        let (nanos, unit) = (i128::from(self.0), i128::from(unit.max(1)));
        Self::saturating((nanos + nanos.signum() * (unit / 2)) / unit * unit)
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut nanos = self.0.unsigned_abs();
        f.write_str(if self.0 < 0 { "-" } else { "" })?;
        let (scale, unit) = match nanos {
            1..1_000 => (1, "ns"),
            1_000..1_000_000 => (1_000, "µs"),
            1_000_000..1_000_000_000 => (1_000_000, "ms"),
            _ => (NANOS_PER_SECOND.unsigned_abs(), "s"),
        };
        if unit == "s" {
            match nanos / (60 * scale) {
                0 => {}
                minutes @ ..60 => write!(f, "{minutes}m")?,
                minutes => write!(f, "{}h{}m", minutes / 60, minutes % 60)?,
            }
            nanos %= 60 * scale;
        }
        let fraction = format!(".{}", &(scale + nanos % scale).to_string()[1..]);
        write!(
            f,
            "{}{}{unit}",
            nanos / scale,
            fraction.trim_end_matches('0').trim_end_matches('.')
        )
    }
}

/// The nanoseconds in a text such as `1h30m` or `-1.5s`, as Go's `time.ParseDuration` reads it.
pub fn parse_duration(text: &str) -> Result<i64> {
    let fault = |problem: &str| Error::new(format!("time: {problem} duration {}", quoted(text)));
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Ok(0);
    }
    let mut total = 0;
    loop {
        let whole = take_while(&mut rest, |c| c.is_ascii_digit());
        let fraction = rest.strip_prefix('.').map_or("", |after| {
            rest = after;
            take_while(&mut rest, |c| c.is_ascii_digit())
        });
        let count: u64 = match (whole, fraction) {
            ("", "") => return Err(fault("invalid")),
            ("", _) => 0,
            _ => whole.parse().map_err(|_| fault("invalid"))?,
        };
        let unit = match take_while(&mut rest, |c| c != '.' && !c.is_ascii_digit()) {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => NANOS_PER_SECOND,
            "m" => 60 * NANOS_PER_SECOND,
            "h" => 3600 * NANOS_PER_SECOND,
            "" => return Err(fault("missing unit in")),
            unit => return Err(fault(&format!("unknown unit {} in", quoted(unit)))),
        };
        let (numerator, scale) = (fraction.bytes().take(18))
            .fold((0_i64, 1.0), |(number, scale), digit| {
                (number * 10 + i64::from(digit - b'0'), scale * 10.0)
            });
        let part = i128::from(count) * i128::from(unit)
            + i128::from(truncate(to_float(numerator) * (to_float(unit) / scale)));
        total += if text.starts_with('-') { -part } else { part };
        let total = i64::try_from(total).map_err(|_| fault("invalid"))?;
        if rest.is_empty() {
            return Ok(total);
        }
    }
}

fn take_while<'a>(text: &mut &'a str, accept: fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *text) = text.split_at(text.len() - text.trim_start_matches(accept).len());
    taken
}
