use crate::{Result, Value, limits};

impl Value {
    /// `reflect.DeepEqual`: types must be the same, and nil is not empty.
    pub(crate) fn deep_equals(&self, other: &Self) -> Result<bool> {
        limits::step()?;
        if self.type_name() != other.type_name() {
            return Ok(false);
        }
        match (self, other) {
            (Self::List(a), Self::List(b)) if a.address() == b.address() => Ok(true),
            (Self::Map(a), Self::Map(b)) if a.address() == b.address() => Ok(true),
            (Self::List(a), Self::List(b)) => Ok((a.len(), a.is_nil()) == (b.len(), b.is_nil())
                && all_equal(a.values().zip(b.values()))?),
            (Self::Map(a), Self::Map(b)) => Ok((a.len(), a.is_nil()) == (b.len(), b.is_nil())
                && a.entries().keys().eq(b
                    .entries()
                    .keys()
                    .inspect(|key| limits::spend_on_bytes(64 + key.len())))
                && all_equal(
                    a.entries()
                        .values()
                        .cloned()
                        .zip(b.entries().values().cloned()),
                )?),
            (Self::Object(a), Self::Object(b)) if a.underlying().is_none() => all_equal(
                a.fields()
                    .into_iter()
                    .zip(b.fields())
                    .map(|(a, b)| (a.1, b.1)),
            ),
            _ => Ok(self.scalar_equals(other)),
        }
    }

    /// Compares two scalars of one kind.
    #[expect(clippy::float_cmp, reason = "Go compares exactly")]
    pub(crate) fn scalar_equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Complex(a, i), Self::Complex(b, j)) => a == b && i == j,
            (Self::String(a), Self::String(b)) | (Self::Bytes(a), Self::Bytes(b)) => {
                limits::spend_on_bytes(a.len().min(b.len()));
                a == b
            }
            _ => self.as_integer() == other.as_integer(),
        }
    }
}

fn all_equal(pairs: impl Iterator<Item = (Value, Value)>) -> Result<bool> {
    limits::descend(|| {
        for (a, b) in pairs {
            if !a.deep_equals(&b)? {
                return Ok(false);
            }
        }
        Ok(true)
    })
}
