//! Prints floating-point and complex numbers.

use super::Printer;
use crate::limits;

/// No `float64` has a digit other than zero beyond this many.
const EXACT_DIGITS: usize = 1100;

const FRACTION_BITS: u32 = 52;

impl Printer<'_> {
    pub(super) fn float(&mut self, number: f64, verb: char) -> bool {
        let precision = match verb {
            'v' | 'b' | 'g' | 'G' | 'x' | 'X' => self.spec.precision,
            'e' | 'E' | 'f' | 'F' => self.spec.precision.or(Some(6)),
            _ => return false,
        };
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        if !number.is_finite() {
            let text = match (number.is_nan(), sign) {
                (true, _) => [sign, "NaN"],
                (false, "") => ["+", "Inf"],
                (false, _) => [sign, "Inf"],
            };
            self.pad_with(text.concat().as_bytes(), b" ");
            return true;
        }
        limits::spend(2 + 2 * precision.unwrap_or(0).min(EXACT_DIGITS));
        let mut digits = format_float(number.abs(), verb.to_ascii_lowercase(), precision);
        if verb.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        if self.spec.sharp && verb != 'b' {
            let significant = if matches!(verb, 'v' | 'g' | 'G' | 'x') {
                precision.unwrap_or(6)
            } else {
                0
            };
            digits = keep_zeros(&digits, significant, verb);
        }
        let zeros = if self.spec.zero && !self.spec.minus {
            self.spec.width
        } else {
            0
        };
        let zeros = "0".repeat(zeros.saturating_sub(sign.len() + digits.len()));
        self.pad([sign, &zeros, &digits].concat().as_bytes());
        true
    }

    pub(super) fn complex(&mut self, real: f64, imaginary: f64, verb: char) -> bool {
        let fits = "vbgGxXfFeE".contains(verb);
        if fits {
            self.out.push("(");
            self.float(real, verb);
            let plus = std::mem::replace(&mut self.spec.plus, true);
            self.float(imaginary, verb);
            self.spec.plus = plus;
            self.out.push("i)");
        }
        fits
    }
}

/// `strconv.FormatFloat` for a finite magnitude. Without a precision it gives the fewest digits
/// that read back as the same number.
pub(crate) fn format_float(magnitude: f64, verb: char, precision: Option<usize>) -> String {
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
        _ => general(magnitude, precision),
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
pub(crate) fn shortest_digits(magnitude: f64) -> (String, isize) {
    let shortest = digits(&format!("{magnitude:e}"));
    // Between two that are equally near, Rust takes the larger and Go the even one.
    let may_be_tied = shortest.0.len() > f64::DIGITS as usize;
    let nearest = may_be_tied.then(|| format!("{magnitude:.*e}", shortest.0.len() - 1));
    nearest
        .filter(|nearest| nearest.parse() == Ok(magnitude))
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

/// `%g`, which turns to an exponent at a million unless a precision says otherwise.
fn general(magnitude: f64, precision: Option<usize>) -> String {
    let (digits, exponent) = precision.map_or_else(
        || shortest_digits(magnitude),
        |count| rounded_digits(magnitude, count),
    );
    let is_moderate = (-4..precision.unwrap_or(6).max(1).cast_signed()).contains(&exponent);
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

/// The `#` flag: always a point, and trailing zeros up to `significant` digits.
fn keep_zeros(text: &str, significant: usize, verb: char) -> String {
    let marks = if matches!(verb, 'x' | 'X') {
        ['p', 'P']
    } else {
        ['e', 'E']
    };
    let (mantissa, exponent) = text.split_at(text.find(marks).unwrap_or(text.len()));
    let present = if mantissa == "0" {
        1
    } else {
        mantissa.replace('.', "").trim_start_matches('0').len()
    };
    let point = if mantissa.contains('.') { "" } else { "." };
    format!(
        "{mantissa}{point}{}{exponent}",
        zeros_beyond(significant, present)
    )
}
