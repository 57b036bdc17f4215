//! Numbers as Go reads and converts them.

/// `int64(number)`. What does not fit gives the least integer, as it does on x86-64.
#[expect(clippy::cast_possible_truncation, reason = "the range is checked")]
pub(crate) fn truncate(number: f64) -> i64 {
    if number.abs() < 2_f64.powi(63) {
        number as i64
    } else {
        i64::MIN
    }
}

#[expect(clippy::cast_precision_loss, reason = "Go rounds likewise")]
pub(crate) fn to_float(integer: impl Into<i128>) -> f64 {
    integer.into() as f64
}

fn split_sign(text: &str) -> (bool, &str) {
    (
        text.starts_with('-'),
        text.strip_prefix(['+', '-']).unwrap_or(text),
    )
}

/// The radix that a prefix such as `0x` names, and the digits after it.
fn split_radix(text: &str) -> Option<(u32, &str)> {
    let radix = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => return None,
    };
    Some((radix, &text[2..]))
}

/// Removes underscores, which may only stand between digits or after a radix prefix.
fn without_underscores(unsigned: &str) -> Option<String> {
    let prefixed = split_radix(unsigned);
    let is_digit = |c: char| {
        c.is_digit(if matches!(prefixed, Some((16, _))) {
            16
        } else {
            10
        })
    };
    let all_fit = unsigned.match_indices('_').all(|(at, _)| {
        (unsigned[..at].ends_with(is_digit) || (at == 2 && prefixed.is_some()))
            && unsigned[at + 1..].starts_with(is_digit)
    });
    all_fit.then(|| unsigned.replace('_', ""))
}

/// An integer in Go's syntax, where `010` is eight.
pub(crate) fn parse_integer(text: &str) -> Option<i128> {
    let (is_negative, unsigned) = split_sign(text);
    let unsigned = without_underscores(unsigned)?;
    let (radix, digits) = split_radix(&unsigned)
        .unwrap_or((if unsigned.starts_with('0') { 8 } else { 10 }, &unsigned));
    let magnitude = i128::from(
        u64::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'))?,
    );
    Some(if is_negative { -magnitude } else { magnitude })
}

/// `strconv.ParseFloat`.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    let (is_negative, unsigned) = split_sign(text);
    let unsigned = without_underscores(unsigned)?.to_ascii_lowercase();
    let magnitude = match unsigned.as_str() {
        "inf" | "infinity" => f64::INFINITY,
        "nan" if text.len() == 3 => f64::NAN,
        _ if unsigned.starts_with(['+', '-']) => return None,
        _ => unsigned
            .strip_prefix("0x")
            .map_or_else(|| unsigned.parse().ok(), parse_hexadecimal_float)
            .filter(|magnitude| magnitude.is_finite())?,
    };
    Some(if is_negative { -magnitude } else { magnitude })
}

fn parse_hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits =
        Some([whole, fraction].concat()).filter(|digits| !digits.starts_with(['+', '-']))?;
    let exponent = exponent
        .parse::<i32>()
        .ok()?
        .saturating_sub(i32::try_from(4 * fraction.len()).ok()?);
    // In two steps, since the power of two alone may be out of range.
    let half = exponent / 2;
    Some(
        to_float(i128::from_str_radix(&digits, 16).ok()?)
            * 2_f64.powi(half)
            * 2_f64.powi(exponent - half),
    )
}
