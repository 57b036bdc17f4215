//! Durations and schedules, as Go programs read them.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::validated_text;

validated_text!(
    /// A duration above zero, in Go's syntax.
    GoDuration,
    |text| {
        ensure!(
            is_duration(text),
            "Invalid duration {text:?}\nWrite a length above zero in `h`, `m` and `s`, such as \
             `90s` or `1h30m`. There is no unit for days: 90 days are `2160h`."
        );
        Ok(())
    }
);

impl GoDuration {
    pub(crate) fn length(&self) -> Duration {
        let nanoseconds = go_duration::parse(self).unwrap_or_default();
        Duration::from_nanos(nanoseconds.try_into().unwrap_or_default())
    }
}

fn is_duration(text: &str) -> bool {
    go_duration::parse(text).is_ok_and(|nanoseconds| nanoseconds > 0)
}

validated_text!(
    /// A schedule of five fields, or a shorthand such as `@hourly`.
    Cron,
    check_schedule
);

const SHORTHANDS: [&str; 7] = [
    "@yearly",
    "@annually",
    "@monthly",
    "@weekly",
    "@daily",
    "@midnight",
    "@hourly",
];

struct CronField {
    name: &'static str,
    first: usize,
    last: usize,
    /// The words that stand for the numbers from `first` on.
    words: &'static str,
}

const FIELDS: [CronField; 5] = [
    CronField {
        name: "minute",
        first: 0,
        last: 59,
        words: "",
    },
    CronField {
        name: "hour",
        first: 0,
        last: 23,
        words: "",
    },
    CronField {
        name: "day of the month",
        first: 1,
        last: 31,
        words: "",
    },
    CronField {
        name: "month",
        first: 1,
        last: 12,
        words: "jan feb mar apr may jun jul aug sep oct nov dec",
    },
    CronField {
        name: "day of the week",
        first: 0,
        last: 6,
        words: "sun mon tue wed thu fri sat",
    },
];

fn check_schedule(text: &str) -> Result<()> {
    if SHORTHANDS.contains(&text) || text.strip_prefix("@every ").is_some_and(is_duration) {
        return Ok(());
    }
    let given: Vec<_> = text.split_whitespace().collect();
    ensure!(
        given.len() == FIELDS.len(),
        "Invalid schedule {text:?}\nWrite five fields and no time zone: minute, hour, day of the \
         month, month and day of the week, such as `*/5 * * * *`."
    );
    let refused = FIELDS
        .iter()
        .zip(given)
        .find(|(field, given)| !field.accepts(given));
    if let Some((
        CronField {
            name, first, last, ..
        },
        given,
    )) = refused
    {
        bail!(
            "Invalid schedule {text:?}\nThe {name} is `{given}`. It takes `*`, numbers from \
             {first} to {last}, ranges (`1-5`), steps (`*/2`) and lists of those."
        );
    }
    Ok(())
}

impl CronField {
    fn accepts(&self, list: &str) -> bool {
        list.split(',').all(|item| {
            let (range, step) = item.split_once('/').unwrap_or((item, "1"));
            let (from, to) = range.split_once('-').unwrap_or((range, range));
            let ascends = self
                .number(from)
                .zip(self.number(to))
                .is_some_and(|(from, to)| from <= to);
            (ascends || matches!(range, "*" | "?")) && step.parse().is_ok_and(|step: u32| step > 0)
        })
    }

    fn number(&self, text: &str) -> Option<usize> {
        let word = self
            .words
            .split_whitespace()
            .position(|word| word.eq_ignore_ascii_case(text));
        let number = word
            .map(|position| self.first + position)
            .or_else(|| text.parse().ok())?;
        (self.first..=self.last).contains(&number).then_some(number)
    }
}
