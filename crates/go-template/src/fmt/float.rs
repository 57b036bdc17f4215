//! Prints floating-point and complex numbers.

use go_float::EXACT_DIGITS;

use super::Printer;
use crate::limits;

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
        let mut digits = go_float::format(number.abs(), verb.to_ascii_lowercase(), precision);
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
        "0".repeat(significant.saturating_sub(present))
    )
}
