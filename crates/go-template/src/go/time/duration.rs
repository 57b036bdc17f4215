use std::fmt;

pub(crate) const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// Nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Duration(pub(crate) i64);

impl Duration {
    pub(super) fn saturating(nanos: i128) -> Self {
        Self(
            nanos
                .try_into()
                .unwrap_or(if nanos < 0 { i64::MIN } else { i64::MAX }),
        )
    }

    /// To the nearest multiple of `unit`, halves going away from zero.
    pub(crate) fn round(self, unit: i64) -> Self {
        let (nanos, unit) = (i128::from(self.0), i128::from(unit.max(1)));
        Self::saturating((nanos + nanos.signum() * (unit / 2)) / unit * unit)
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut nanos = self.0.unsigned_abs();
        f.write_str(if self.0 < 0 { "-" } else { "" })?;
        let (scale, unit) = match nanos {
            1..1_000 => (1, "ns"),
            1_000..1_000_000 => (1_000, "µs"),
            1_000_000..1_000_000_000 => (1_000_000, "ms"),
            _ => (NANOS_PER_SECOND.unsigned_abs(), "s"),
        };
        if unit == "s" {
            match nanos / (60 * scale) {
                0 => {}
                minutes @ ..60 => write!(f, "{minutes}m")?,
                minutes => write!(f, "{}h{}m", minutes / 60, minutes % 60)?,
            }
            nanos %= 60 * scale;
        }
        let fraction = format!(".{}", &(scale + nanos % scale).to_string()[1..]);
        write!(
            f,
            "{}{}{unit}",
            nanos / scale,
            fraction.trim_end_matches('0').trim_end_matches('.')
        )
    }
}
