use std::str::FromStr;

use serde_json::Value;

/// A Kubernetes quantity, such as `500m` or `1.5Gi`, ordered by value.
///
/// Like the API server, it rounds away from zero to a billionth and caps the magnitude at `i64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity {
    billionths: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a quantity: a number with an optional suffix, such as 2, 500m, 128Mi or 1.5Gi")]
pub struct InvalidQuantity;

const LARGEST: i128 = i64::MAX as i128 * 1_000_000_000;
/// With the largest binary suffix, this many digits still fit in 128 bits.
const SIGNIFICANT_DIGITS: usize = 20;

impl Quantity {
    /// Reads a JSON number or string.
    pub fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => text.parse().ok(),
            Value::Number(number) => number.to_string().parse().ok(),
            _ => None,
        }
    }

    pub fn is_negative(self) -> bool {
        self.billionths < 0
    }
}

impl FromStr for Quantity {
    type Err = InvalidQuantity;

    fn from_str(text: &str) -> Result<Self, InvalidQuantity> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') {
            return Err(InvalidQuantity);
        }
        let (shift, exponent) = scale(suffix).ok_or(InvalidQuantity)?;

        let digits = [whole, fraction].concat();
        let digits = digits.trim_start_matches('0');
        let (kept, dropped) = digits.split_at(digits.len().min(SIGNIFICANT_DIGITS));
        let length = |digits: &str| i64::try_from(digits.len()).map_err(|_| InvalidQuantity);
        let exponent = i64::from(exponent) + 9 + length(dropped)? - length(fraction)?;
        let mantissa = kept.parse::<u128>().unwrap_or(0) << shift;
        let power = u32::try_from(exponent.unsigned_abs())
            .map_or(u128::MAX, |power| 10u128.saturating_pow(power));
        let magnitude = if exponent < 0 {
            mantissa.div_ceil(power)
        } else {
            mantissa.saturating_mul(power)
        };
        let magnitude =
            i128::try_from(magnitude).map_or(LARGEST, |magnitude| magnitude.min(LARGEST));
        Ok(Self {
            billionths: if text.starts_with('-') {
                -magnitude
            } else {
                magnitude
            },
        })
    }
}

/// A suffix as powers of two and of ten.
fn scale(suffix: &str) -> Option<(u32, i32)> {
    let mut binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
        .into_iter()
        .zip((10..).step_by(10));
    let mut decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
        .into_iter()
        .zip((-9..).step_by(3));
    if let Some((_, shift)) = binary.find(|(name, _)| *name == suffix) {
        Some((shift, 0))
    } else if let Some((_, exponent)) = decimal.find(|(name, _)| *name == suffix) {
        Some((0, exponent))
    } else {
        Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn compares_by_value() {
        let pairs = [
            ("1000m", "1"),
            ("1.5Gi", "1536Mi"),
            (".5", "500m"),
            ("1e3", "1k"),
            ("0.1n", "1n"),
            ("-0", "0"),
        ];
        for (left, right) in pairs {
            assert_eq!(quantity(left), quantity(right), "{left} and {right}");
        }
        assert!(quantity("1G") < quantity("1Gi"));
        assert!(quantity("-1m").is_negative());
        assert_eq!(
            quantity("1e2000000000"),
            quantity("99999999999999999999999Ei")
        );
    }

    #[test]
    fn refuses_other_text() {
        for text in ["", ".", "Gi", "1GB", "1 Gi", "1.2.3", "1K", "--1", "1e"] {
            assert_eq!(text.parse::<Quantity>(), Err(InvalidQuantity), "{text}");
        }
    }
}
