use std::rc::Rc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{DAYS_PER_CYCLE, SECONDS_PER_DAY};

/// A `*time.Location`.
#[derive(Clone)]
pub(crate) enum Zone {
    Utc,
    Local,
    Named(TimeZone),
    /// Seconds east of UTC, and an abbreviation that may be empty.
    Fixed(i64, Rc<str>),
}

impl Zone {
    /// `time.LoadLocation`, which minds case.
    pub(crate) fn load(name: &str) -> Option<Self> {
        match name {
            "" | "UTC" => Some(Self::Utc),
            "Local" => Some(Self::Local),
            _ => TimeZone::get(name)
                .ok()
                .filter(|zone| zone.iana_name() == Some(name))
                .map(Self::Named),
        }
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::Utc => "UTC",
            Self::Local => "Local",
            Self::Named(zone) => zone.iana_name().unwrap_or_default(),
            Self::Fixed(_, name) => name,
        }
    }

    /// The offset and abbreviation in force at a Unix time.
    pub(super) fn at(&self, seconds: i64) -> (i64, String) {
        let rules = match self {
            Self::Utc => return (0, self.name().to_owned()),
            Self::Fixed(offset, _) => return (*offset, self.name().to_owned()),
            Self::Local => &TimeZone::try_system().unwrap_or(TimeZone::UTC),
            Self::Named(rules) => rules,
        };
        // Far in the future the rules only repeat, as the calendar does.
        let cycle = DAYS_PER_CYCLE * SECONDS_PER_DAY;
        let seconds = if seconds > cycle {
            cycle + seconds % cycle
        } else {
            seconds
        };
        let info = rules.to_offset_info(Timestamp::from_second(seconds).unwrap_or(Timestamp::MIN));
        (
            info.offset().seconds().into(),
            info.abbreviation().to_owned(),
        )
    }
}
