//! Prints floating-point and complex numbers.

use super::Printer;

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
        ('f', None) => magnitude.to_string(),
        ('f', Some(precision)) => {
            format!(
                "{magnitude:.*}{}",
                precision.min(EXACT_DIGITS),
                zeros_beyond(precision, EXACT_DIGITS)
            )
        }
        ('e', _) => {
            let (mantissa, exponent) = scientific(magnitude, precision);
            format!(
                "{mantissa}{}e{exponent:+03}",
                zeros_beyond(precision.unwrap_or(0), EXACT_DIGITS)
            )
        }
        _ => general(
            magnitude,
            precision.map(|precision| precision.clamp(1, EXACT_DIGITS)),
        ),
    }
}

fn zeros_beyond(wanted: usize, written: usize) -> String {
    "0".repeat(wanted.saturating_sub(written))
}

fn scientific(magnitude: f64, decimals: Option<usize>) -> (String, isize) {
    let text = match decimals {
        Some(decimals) => format!("{magnitude:.*e}", decimals.min(EXACT_DIGITS)),
        None => format!("{magnitude:e}"),
    };
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.to_owned(), exponent.parse().unwrap_or_default())
}

/// `%g`, which turns to an exponent at a million unless a precision says otherwise.
fn general(magnitude: f64, precision: Option<usize>) -> String {
    let (mantissa, exponent) = scientific(magnitude, precision.map(|precision| precision - 1));
    let digits = mantissa.replace('.', "");
    let digits = digits.trim_end_matches('0');
    let point_after = |whole: usize| match digits.split_at_checked(whole) {
        Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
        _ => format!("{digits}{}", zeros_beyond(whole, digits.len())),
    };
    match usize::try_from(exponent) {
        Ok(exponent) if exponent < precision.unwrap_or(6) => point_after(exponent + 1),
        Err(_) if exponent >= -4 => {
            format!("0.{}{digits}", zeros_beyond(exponent.unsigned_abs(), 1))
        }
        _ => format!("{}e{exponent:+03}", point_after(1)),
    }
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
