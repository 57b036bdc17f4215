//! Durations as Go's `time.ParseDuration` reads them.
//!
//! ```
//! assert_eq!(go_duration::parse("1m30s"), Ok(90_000_000_000));
//! assert_eq!(go_duration::parse("90d"), Err(go_duration::Error::UnknownUnit));
//! ```

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// The magnitude of the most negative duration. Go refuses any number above it.
const LARGEST_MAGNITUDE: u64 = i64::MIN.unsigned_abs();

/// Why a text is not a duration. Unlike Go's errors, these never quote the text.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Error {
    /// A number is missing, or the duration is longer than about 292 years.
    #[error("invalid duration")]
    Invalid,
    #[error("missing unit in duration")]
    MissingUnit,
    #[error("unknown unit in duration")]
    UnknownUnit,
}

/// The nanoseconds in a text such as `1h30m` or `-1.5s`.
pub fn parse(text: &str) -> Result<i64, Error> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Ok(0);
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let mut total = 0;
    loop {
        let sum = i128::from(total) + sign * take_term(&mut rest)?;
        total = i64::try_from(sum).map_err(|_| Error::Invalid)?;
        if rest.is_empty() {
            return Ok(total);
        }
    }
}

/// Takes one number with its unit from the front of `rest`, and returns its nanoseconds.
fn take_term(rest: &mut &str) -> Result<i128, Error> {
    let whole = take_while(rest, |c| c.is_ascii_digit());
    let fraction = rest.strip_prefix('.').map_or("", |after| {
        *rest = after;
        take_while(rest, |c| c.is_ascii_digit())
    });
    if whole.is_empty() && fraction.is_empty() {
        return Err(Error::Invalid);
    }
    let count = whole
        .bytes()
        .try_fold(0, append_digit)
        .ok_or(Error::Invalid)?;
    let unit = match take_while(rest, |c| c != '.' && !c.is_ascii_digit()) {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => NANOS_PER_SECOND,
        "m" => 60 * NANOS_PER_SECOND,
        "h" => 3600 * NANOS_PER_SECOND,
        "" => return Err(Error::MissingUnit),
        _ => return Err(Error::UnknownUnit),
    };
    Ok(i128::from(count) * i128::from(unit) + fraction_of(unit, fraction))
}

/// The nanoseconds in `0.{digits}` of a unit. Digits that no longer fit are ignored.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_precision_loss,
    reason = "Go rounds in the same steps"
)]
fn fraction_of(unit: u64, digits: &str) -> i128 {
    let (mut numerator, mut denominator) = (0, 1.0);
    for digit in digits.bytes() {
        let Some(longer) = append_digit(numerator, digit) else {
            break;
        };
        (numerator, denominator) = (longer, denominator * 10.0);
    }
    (numerator as f64 * (unit as f64 / denominator)) as i128
}

fn append_digit(number: u64, digit: u8) -> Option<u64> {
    let longer = number.checked_mul(10)?.checked_add((digit - b'0').into())?;
    (longer <= LARGEST_MAGNITUDE).then_some(longer)
}

fn take_while<'a>(text: &mut &'a str, accept: fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *text) = text.split_at(text.len() - text.trim_start_matches(accept).len());
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_go_reads() {
        for (text, nanos) in [
            ("0", 0),
            ("-0", 0),
            ("+5s", 5_000_000_000),
            ("-1.5s", -1_500_000_000),
            ("5.s", 5_000_000_000),
            (".5s", 500_000_000),
            ("1.5h30s", 5_430_000_000_000),
            ("1ms2us3\u{b5}s4\u{3bc}s5ns", 1_009_005),
            ("0.3333333333333333333h", 1_200_000_000_000),
            ("0.100000000000000000000h", 360_000_000_000),
            ("9223372036854775807ns", i64::MAX),
            ("-2562047h47m16.854775808s", i64::MIN),
        ] {
            assert_eq!(parse(text), Ok(nanos), "{text}");
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for (text, error) in [
            ("", Error::Invalid),
            ("-", Error::Invalid),
            ("h", Error::Invalid),
            (".s", Error::Invalid),
            ("9999999h", Error::Invalid),
            ("9223372036854775808ns", Error::Invalid),
            ("-9223372036854775809ns", Error::Invalid),
            ("5", Error::MissingUnit),
            ("1h5", Error::MissingUnit),
            ("90d", Error::UnknownUnit),
            ("1h 2m", Error::UnknownUnit),
        ] {
            assert_eq!(parse(text), Err(error), "{text}");
        }
    }
}
