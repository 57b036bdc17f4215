//! Floating-point numbers as Go's `strconv` writes them.

use std::fmt::LowerExp;
use std::str::FromStr;

/// No `float64` has a digit other than zero beyond this many.
pub const EXACT_DIGITS: usize = 1100;

const FRACTION_BITS: u32 = 52;

/// Go's `float32` or `float64`.
pub trait Float: Copy + FromStr + LowerExp + PartialEq {}

impl Float for f32 {}
impl Float for f64 {}

/// `strconv.FormatFloat` for a finite magnitude. Without a precision it gives the fewest digits
/// that read back as the same number.
pub fn format(magnitude: f64, verb: char, precision: Option<usize>) -> String {
    match (verb, precision) {
        ('b', _) => {
            let (mantissa, exponent) = binary_parts(magnitude);
            format!("{mantissa}p{:+}", exponent - 52)
        }
        ('x', _) => hexadecimal(magnitude, precision),
        ('e' | 'f', None) => {
            let (digits, exponent) = shortest_digits(magnitude);
            let write = if verb == 'f' { positional } else { scientific };
            write(&digits, exponent)
        }
        ('f', Some(precision)) => {
            format!(
                "{magnitude:.*}{}",
                precision.min(EXACT_DIGITS),
                zeros_beyond(precision, EXACT_DIGITS)
            )
        }
        ('e', Some(precision)) => {
            let (digits, exponent) = rounded_digits(magnitude, precision + 1);
            scientific(
                &(digits + &zeros_beyond(precision + 1, EXACT_DIGITS)),
                exponent,
            )
        }
        (_, None) => shortest(magnitude),
        (_, Some(count)) => {
            let (digits, exponent) = rounded_digits(magnitude, count);
            general(&digits, exponent, count)
        }
    }
}

/// The verb `g` with the fewest digits that read back as the same finite number, in its own width.
pub fn shortest<F: Float>(number: F) -> String {
    let (digits, exponent) = shortest_digits(number);
    match digits.strip_prefix('-') {
        Some(digits) => format!("-{}", general(digits, exponent, 6)),
        None => general(&digits, exponent, 6),
    }
}

fn zeros_beyond(wanted: usize, written: usize) -> String {
    "0".repeat(wanted.saturating_sub(written))
}

/// A magnitude's leading digits, and the power of ten of the first.
fn digits(scientific: &str) -> (String, isize) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    (
        mantissa.replace('.', ""),
        exponent.parse().unwrap_or_default(),
    )
}

fn rounded_digits(magnitude: f64, count: usize) -> (String, isize) {
    digits(&format!(
        "{magnitude:.*e}",
        count.clamp(1, EXACT_DIGITS) - 1
    ))
}

/// The fewest digits that read back as `magnitude`, and the power of ten of the first.
pub fn shortest_digits<F: Float>(magnitude: F) -> (String, isize) {
    let shortest = digits(&format!("{magnitude:e}"));
    // Between two that are equally near, Rust takes the larger and Go the even one.
    let count = shortest.0.trim_start_matches('-').len();
    let may_be_tied = count > f32::DIGITS as usize;
    let nearest = may_be_tied.then(|| format!("{magnitude:.*e}", count - 1));
    nearest
        .filter(|nearest| nearest.parse().is_ok_and(|read: F| read == magnitude))
        .map_or(shortest, |nearest| digits(&nearest))
}

fn positional(digits: &str, exponent: isize) -> String {
    let Ok(whole) = usize::try_from(exponent).map(|exponent| exponent + 1) else {
        return format!("0.{}{digits}", zeros_beyond(exponent.unsigned_abs(), 1));
    };
    match digits.split_at_checked(whole) {
        Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
        _ => format!("{digits}{}", zeros_beyond(whole, digits.len())),
    }
}

fn scientific(digits: &str, exponent: isize) -> String {
    format!("{}e{exponent:+03}", positional(digits, 0))
}

/// `%g`, which turns to an exponent once the whole part has more digits than `precision`.
fn general(digits: &str, exponent: isize, precision: usize) -> String {
    let is_moderate = (-4..precision.max(1).cast_signed()).contains(&exponent);
    let write = if is_moderate { positional } else { scientific };
    write(digits.trim_end_matches('0'), exponent)
}

/// The mantissa with its hidden bit, and the power of two of that bit.
fn binary_parts(magnitude: f64) -> (u64, i64) {
    let bits = magnitude.to_bits();
    let fraction = bits & ((1 << FRACTION_BITS) - 1);
    match (bits >> FRACTION_BITS).cast_signed() {
        0 => (fraction, -1022),
        biased => (fraction | 1 << FRACTION_BITS, biased - 1023),
    }
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> String {
    let (mut mantissa, mut exponent) = binary_parts(magnitude);
    if mantissa == 0 {
        exponent = 0;
    } else {
        let shift = FRACTION_BITS - mantissa.ilog2();
        mantissa <<= shift;
        exponent -= i64::from(shift);
    }
    if let Some(precision @ ..13) = precision {
        let unit = 1 << (4 * (13 - precision));
        let is_odd = mantissa / unit % 2;
        mantissa = (mantissa + unit / 2 - 1 + is_odd) / unit * unit;
        if mantissa >> FRACTION_BITS > 1 {
            (mantissa, exponent) = (mantissa / 2, exponent + 1);
        }
    }
    let digits = format!("{mantissa:014x}");
    let (whole, fraction) = digits.split_at(1);
    let fraction = fraction.trim_end_matches('0');
    let zeros = zeros_beyond(precision.unwrap_or(0), fraction.len());
    let point = if fraction.is_empty() && zeros.is_empty() {
        ""
    } else {
        "."
    };
    format!("0x{whole}{point}{fraction}{zeros}p{exponent:+03}")
}

#[cfg(test)]
mod tests {
    use super::shortest;

    #[test]
    fn the_shortest_form_has_an_exponent_from_a_million() {
        let numbers = [
            0.0,
            -0.0,
            -1.25,
            999_999.0,
            1e6,
            -1_234_567.0,
            0.0001,
            0.000_01,
        ];
        assert_eq!(
            numbers.map(shortest::<f64>).join(" "),
            "0 -0 -1.25 999999 1e+06 -1.234567e+06 0.0001 1e-05"
        );
    }

    #[test]
    fn a_single_gets_only_the_digits_of_its_width() {
        assert_eq!(shortest(0.1_f32), "0.1");
        assert_eq!(shortest(f64::from(0.1_f32)), "0.10000000149011612");
    }

    #[test]
    fn a_tie_goes_to_the_even_digit() {
        assert_eq!(shortest(-2_097_152.0_f32 - 0.25), "-2.0971522e+06");
        assert_eq!(shortest(2_f64.powi(50) + 0.25), "1.1258999068426242e+15");
    }
}
