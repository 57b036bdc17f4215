//! Terraform's numbers, which have more precision than any machine type.

use std::fmt;

/// A number, kept in the form that lets Terraform read back exactly what it sent.
#[derive(Clone, Debug)]
pub enum Number {
    Integer(i64),
    Float(f64),
    /// Digits that neither other form holds exactly, such as `0.1`.
    Decimal(String),
}

impl Number {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let Ok(integer) = text.parse() {
            return Some(Self::Integer(integer));
        }
        text.parse::<f64>()
            .ok()
            .map(|_| Self::Decimal(text.to_owned()))
    }

    pub(crate) fn from_integer<T: TryInto<i64> + ToString + Copy>(integer: T) -> Self {
        integer
            .try_into()
            .map_or_else(|_| Self::Decimal(integer.to_string()), Self::Integer)
    }

    /// The nearest JSON number, if the number is within range.
    pub(crate) fn to_json(&self) -> Option<serde_json::Number> {
        match self {
            Self::Integer(integer) => Some((*integer).into()),
            Self::Float(float) => serde_json::Number::from_f64(*float),
            Self::Decimal(digits) => digits.parse().ok(),
        }
    }
}

impl From<&serde_json::Number> for Number {
    fn from(number: &serde_json::Number) -> Self {
        number
            .as_i64()
            .map_or_else(|| Self::Decimal(number.to_string()), Self::Integer)
    }
}

/// Terraform too compares numbers by their shortest decimal text.
impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left == right,
            _ => self.to_string() == other.to_string(),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(formatter),
            Self::Float(float) => float.fmt(formatter),
            Self::Decimal(digits) => digits.fmt(formatter),
        }
    }
}
