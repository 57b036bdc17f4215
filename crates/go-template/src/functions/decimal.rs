//! `addf` and its like, which work in exact decimals: `addf 0.1 0.2` is 0.3.

use num_bigint::{BigInt, Sign};

use super::cast::to_float;
use crate::Param::Any;
use crate::{Error, Function, Result, Value, limits};

/// Decimal places kept in a quotient.
const QUOTIENT_PLACES: i32 = 16;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("add1f", &[Any], |a| {
        fold(&a[0], &[Value::Int(1)], Decimal::add)
    }),
    Function::new("addf", &[Any], |a| fold(&Value::Int(0), a, Decimal::add)).variadic(),
    Function::new("subf", &[Any, Any], |a| {
        fold(&a[0], &a[1..], Decimal::subtract)
    })
    .variadic(),
    Function::new("mulf", &[Any, Any], |a| {
        fold(&a[0], &a[1..], Decimal::multiply)
    })
    .variadic(),
    Function::new("divf", &[Any, Any], |a| {
        fold(&a[0], &a[1..], Decimal::divide)
    })
    .variadic(),
];

fn fold(
    first: &Value,
    rest: &[Value],
    combine: fn(Decimal, Decimal) -> Result<Decimal>,
) -> Result<Value> {
    let result = rest.iter().try_fold(Decimal::of(first)?, |result, next| {
        let words = usize::try_from(result.digits.bits() / 64).unwrap_or(usize::MAX);
        limits::afford(words.saturating_mul(words).saturating_add(16))?;
        combine(result, Decimal::of(next)?)
    })?;
    Ok(Value::Float(
        format!("{}e{}", result.digits, result.exponent)
            .parse()
            .unwrap_or_default(),
    ))
}

/// `digits` times ten to the `exponent`.
struct Decimal {
    digits: BigInt,
    exponent: i32,
}

#[expect(
    clippy::unnecessary_wraps,
    reason = "the four operations share a signature"
)]
impl Decimal {
    fn of(value: &Value) -> Result<Self> {
        let number = to_float(value);
        if !number.is_finite() {
            return Err(Error::new(
                "Cannot create a Decimal from a number that is not finite",
            ));
        }
        let (digits, first) = go_float::shortest_digits(number.abs());
        let magnitude: BigInt = digits.parse().unwrap_or_default();
        Ok(Self {
            digits: if number < 0.0 { -magnitude } else { magnitude },
            exponent: (first + 1 - digits.len().cast_signed())
                .try_into()
                .unwrap_or(0),
        })
    }

    /// The digits that it has under a smaller exponent.
    fn digits_at(&self, exponent: i32) -> Result<BigInt> {
        let shift = self.exponent.abs_diff(exponent);
        limits::afford((shift as usize / 16).saturating_pow(2))?;
        Ok(&self.digits * BigInt::from(10).pow(shift))
    }

    #[expect(
        clippy::needless_pass_by_value,
        reason = "the four operations share a signature"
    )]
    fn add(self, other: Self) -> Result<Self> {
        let exponent = self.exponent.min(other.exponent);
        Ok(Self {
            digits: self.digits_at(exponent)? + other.digits_at(exponent)?,
            exponent,
        })
    }

    fn subtract(self, other: Self) -> Result<Self> {
        self.add(Self {
            digits: -other.digits,
            ..other
        })
    }

    fn multiply(self, other: Self) -> Result<Self> {
        Ok(Self {
            digits: self.digits * other.digits,
            exponent: self.exponent.saturating_add(other.exponent),
        })
    }

    /// Rounds a half away from zero.
    #[expect(
        clippy::needless_pass_by_value,
        reason = "the four operations share a signature"
    )]
    fn divide(self, divisor: Self) -> Result<Self> {
        if divisor.digits.sign() == Sign::NoSign {
            return Err(Error::new("decimal division by 0"));
        }
        let scaled = Self {
            exponent: self.exponent.saturating_add(QUOTIENT_PLACES),
            ..self
        };
        let exponent = scaled.exponent.min(divisor.exponent);
        let (dividend, divisor) = (scaled.digits_at(exponent)?, divisor.digits_at(exponent)?);
        let magnitude =
            (dividend.magnitude() * 2_u8 + divisor.magnitude()) / (divisor.magnitude() * 2_u8);
        Ok(Self {
            digits: BigInt::from_biguint(dividend.sign() * divisor.sign(), magnitude),
            exponent: -QUOTIENT_PLACES,
        })
    }
}
