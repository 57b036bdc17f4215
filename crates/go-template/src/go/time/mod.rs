//! Go's `time`.

mod duration;
mod format;
mod layout;
mod methods;
mod parse;
mod zone;

pub(crate) use duration::{Duration, NANOS_PER_SECOND};
use jiff::SignedDuration;
use jiff::civil::{Date, date};
pub(crate) use methods::{TIME, time};
pub(crate) use zone::Zone;

const SECONDS_PER_DAY: i64 = 86_400;
/// The calendar repeats after 400 years. That lets `jiff`, which stops at 9999, serve any year.
const DAYS_PER_CYCLE: i64 = 146_097;
const EPOCH: Date = date(1970, 1, 1);
/// Midnight of 1 January of the year 1.
const ZERO_SECONDS: i64 = -62_135_596_800;

#[derive(Clone)]
pub(crate) struct Time {
    /// Since the Unix epoch.
    pub(crate) seconds: i64,
    nanos: i64,
    zone: Zone,
}

/// What a calendar and a clock show. On the way in, a part out of range carries into the next.
#[derive(Clone, Copy, Default)]
struct Civil {
    year: i64,
    month: i64,
    day: i64,
    hour: i64,
    minute: i64,
    second: i64,
    nanos: i64,
}

impl Civil {
    /// Seconds since the epoch, were this UTC.
    fn seconds(self) -> i64 {
        let months = self
            .year
            .wrapping_sub(1970)
            .wrapping_mul(12)
            .wrapping_add(self.month)
            .wrapping_sub(1);
        let first = EPOCH.saturating_add(jiff::Span::new().months(months.rem_euclid(4800)));
        let days = (months.div_euclid(4800).wrapping_mul(DAYS_PER_CYCLE))
            .wrapping_add(first.duration_since(EPOCH).as_hours() / 24 - 1)
            .wrapping_add(self.day);
        days.wrapping_mul(SECONDS_PER_DAY)
            .wrapping_add(self.hour * 3600 + self.minute * 60 + self.second)
    }
}

impl Time {
    pub(crate) fn now() -> Self {
        let now = crate::volatility::now();
        Self {
            nanos: now.subsec_nanosecond().into(),
            ..Self::unix(now.as_second())
        }
    }

    pub(crate) fn unix(seconds: i64) -> Self {
        Self {
            seconds,
            nanos: 0,
            zone: Zone::Local,
        }
    }

    pub(crate) fn zero() -> Self {
        Self::unix(ZERO_SECONDS).in_zone(Zone::Utc)
    }

    /// `time.Date`.
    fn at(civil: Civil, zone: Zone) -> Self {
        let wall = civil.seconds();
        let guess = wall.wrapping_sub(zone.at(wall).0);
        Self {
            seconds: wall.wrapping_sub(zone.at(guess).0),
            nanos: civil.nanos,
            zone,
        }
    }

    pub(crate) fn in_zone(&self, zone: Zone) -> Self {
        Self { zone, ..*self }
    }

    fn total_nanos(&self) -> i128 {
        i128::from(self.seconds) * i128::from(NANOS_PER_SECOND) + i128::from(self.nanos)
    }

    pub(crate) fn plus(&self, nanos: i64) -> Self {
        let sum = self.nanos + nanos.rem_euclid(NANOS_PER_SECOND);
        let carry = nanos.div_euclid(NANOS_PER_SECOND) + sum / NANOS_PER_SECOND;
        Self {
            seconds: self.seconds.wrapping_add(carry),
            nanos: sum % NANOS_PER_SECOND,
            zone: self.zone.clone(),
        }
    }

    pub(crate) fn since(&self, earlier: &Self) -> Duration {
        Duration::saturating(self.total_nanos() - earlier.total_nanos())
    }

    /// The date moved into the first cycle after the epoch, and what the calendar and clock show.
    fn local(&self) -> (Date, Civil) {
        let wall = self.seconds.wrapping_add(self.zone.at(self.seconds).0);
        let (days, clock) = (
            wall.div_euclid(SECONDS_PER_DAY),
            wall.rem_euclid(SECONDS_PER_DAY),
        );
        let date = EPOCH.saturating_add(SignedDuration::from_hours(
            24 * days.rem_euclid(DAYS_PER_CYCLE),
        ));
        let civil = Civil {
            year: i64::from(date.year()) + 400 * days.div_euclid(DAYS_PER_CYCLE),
            month: date.month().into(),
            day: date.day().into(),
            hour: clock / 3600,
            minute: clock / 60 % 60,
            second: clock % 60,
            nanos: self.nanos,
        };
        (date, civil)
    }
}
