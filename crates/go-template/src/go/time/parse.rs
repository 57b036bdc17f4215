//! `time.ParseInLocation`, in the local zone.

use bstr::ByteSlice;

use super::layout::{self, Element, MONTHS, Padding, Quantity, WEEKDAYS};
use super::{Civil, Time, Zone};

use crate::{Error, Result};

impl Time {
    pub(crate) fn parse(layout: &[u8], text: &[u8]) -> Result<Self> {
        let invalid = |problem: &str| Error::new(format!("parsing time: {problem}"));
        let mismatch = |rest: &[u8]| {
            invalid(&format!(
                "the text departs from the layout at byte {}",
                text.len() - rest.len()
            ))
        };
        let mut reader = Reader {
            rest: text,
            ..Reader::default()
        };
        let mut pieces = layout::pieces(layout).peekable();
        while let Some((literal, element)) = pieces.next() {
            reader
                .literal(literal)
                .ok_or_else(|| mismatch(reader.rest))?;
            let Some((element, _)) = element else {
                break;
            };
            let before = reader.rest;
            let matched = reader.element(element);
            if let Some(part) = reader.out_of_range {
                return Err(invalid(&format!("{part} out of range")));
            }
            matched.ok_or_else(|| mismatch(before))?;
            // Seconds may have a fraction that the layout does not show.
            let expects_fraction = matches!(
                pieces.peek(),
                Some((_, Some((Element::Fraction { .. }, _))))
            );
            if matches!(element, Element::Number(Quantity::Second, _)) && !expects_fraction {
                reader.optional_fraction();
            }
        }
        if !reader.rest.is_empty() {
            return Err(invalid("extra text"));
        }
        let civil = reader.civil().map_err(invalid)?;
        Ok(reader.place(civil))
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    civil: Civil,
    day: Option<i64>,
    day_of_year: Option<i64>,
    is_afternoon: Option<bool>,
    is_utc: bool,
    offset: Option<i64>,
    zone_name: &'a [u8],
    out_of_range: Option<&'static str>,
}

impl Reader<'_> {
    fn accept(&mut self, prefix: &[u8]) -> bool {
        self.rest
            .strip_prefix(prefix)
            .inspect(|rest| self.rest = rest)
            .is_some()
    }

    /// A run of spaces matches any run of spaces, or the end.
    fn literal(&mut self, mut literal: &[u8]) -> Option<()> {
        while let Some(&byte) = literal.split_off_first() {
            let matched = self.accept(&[byte]);
            (matched || (byte == b' ' && self.rest.is_empty())).then_some(())?;
            if byte == b' ' {
                literal = literal.trim_start_with(|c| c == ' ');
                self.rest = self.rest.trim_start_with(|c| c == ' ');
            }
        }
        Some(())
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let count = self
            .rest
            .iter()
            .take(most)
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let digits = self.rest.split_off(..count).filter(|_| count >= least)?;
        digits.to_str_lossy().parse().ok()
    }

    fn within(
        &mut self,
        number: i64,
        range: std::ops::RangeInclusive<i64>,
        part: &'static str,
    ) -> i64 {
        if !range.contains(&number) {
            self.out_of_range = Some(part);
        }
        number
    }

    /// The position of the name ahead among `names`, counted from 1.
    fn name(&mut self, names: &[&str], short: bool) -> Option<i64> {
        (1..).zip(names).find_map(|(number, name)| {
            let name = if short { &name[..3] } else { name };
            let (found, rest) = self.rest.split_at_checked(name.len())?;
            found
                .eq_ignore_ascii_case(name.as_bytes())
                .then(|| self.rest = rest)
                .and(Some(number))
        })
    }

    fn element(&mut self, element: Element) -> Option<()> {
        match element {
            Element::Year => self.civil.year = self.digits(4, 4)?,
            Element::ShortYear => {
                let year: i64 = self.rest.split_off(..2)?.to_str_lossy().parse().ok()?;
                self.civil.year = year + if year < 69 { 2000 } else { 1900 };
            }
            Element::Number(quantity, padding) => self.number(quantity, padding)?,
            Element::MonthName { short } => self.civil.month = self.name(&MONTHS, short)?,
            Element::WeekdayName { short } => self.name(&WEEKDAYS, short).map(drop)?,
            Element::Meridiem { upper } => {
                let [morning, afternoon] = if upper {
                    [b"AM", b"PM"]
                } else {
                    [b"am", b"pm"]
                };
                let is_afternoon = if self.accept(morning) {
                    false
                } else {
                    self.accept(afternoon).then_some(true)?
                };
                self.is_afternoon = self.is_afternoon.max(Some(is_afternoon));
            }
            Element::Offset { zulu: true, .. } if self.accept(b"Z") => self.is_utc = true,
            Element::Offset { colons, parts, .. } => {
                self.offset = Some(self.offset(colons, parts)?);
            }
            Element::ZoneName if self.accept(b"UTC") => self.is_utc = true,
            Element::ZoneName => {
                self.zone_name = self.rest.split_off(..zone_name_length(self.rest)?)?;
            }
            Element::Fraction { trims: true, .. } => self.optional_fraction(),
            Element::Fraction { digits, .. } => self.fraction(digits, digits)?,
        }
        Some(())
    }

    fn number(&mut self, quantity: Quantity, padding: Padding) -> Option<()> {
        let most = quantity.digits();
        for _ in 1..most {
            _ = padding == Padding::Spaces && self.accept(b" ");
        }
        let least = if padding == Padding::Zeros && quantity != Quantity::Hour {
            most
        } else {
            1
        };
        let number = self.digits(least, most)?;
        match quantity {
            Quantity::Month => self.civil.month = self.within(number, 1..=12, "month"),
            Quantity::Day => self.day = Some(number),
            Quantity::DayOfYear => self.day_of_year = Some(number),
            Quantity::Hour => self.civil.hour = self.within(number, 0..=23, "hour"),
            Quantity::Hour12 => self.civil.hour = self.within(number, 0..=12, "hour"),
            Quantity::Minute => self.civil.minute = self.within(number, 0..=59, "minute"),
            Quantity::Second => self.civil.second = self.within(number, 0..=59, "second"),
        }
        Some(())
    }

    fn offset(&mut self, colons: bool, parts: usize) -> Option<i64> {
        const PARTS: [(i64, i64, &str); 3] = [
            (3600, 24, "time zone offset hour"),
            (60, 60, "time zone offset minute"),
            (1, 60, "time zone offset second"),
        ];
        let sign = if self.accept(b"+") {
            1
        } else {
            self.accept(b"-").then_some(-1)?
        };
        let mut offset = 0;
        for (index, (seconds, most, part)) in PARTS.into_iter().take(parts).enumerate() {
            (index == 0 || !colons || self.accept(b":")).then_some(())?;
            let number = self.digits(2, 2)?;
            offset += seconds * self.within(number, 0..=most, part);
        }
        Some(sign * offset)
    }

    fn optional_fraction(&mut self) {
        _ = self.fraction(1, usize::MAX);
    }

    fn fraction(&mut self, least: usize, most: usize) -> Option<()> {
        let [b'.' | b',', rest @ ..] = self.rest else {
            return None;
        };
        let count = Some(
            rest.iter()
                .take(most)
                .take_while(|byte| byte.is_ascii_digit())
                .count(),
        )
        .filter(|&count| count >= least)?;
        let digits = rest[..count].iter().chain(&[b'0'; 9]).take(9);
        self.civil.nanos = digits.fold(0, |nanos, digit| nanos * 10 + i64::from(digit - b'0'));
        self.rest = &rest[count..];
        Some(())
    }

    fn civil(&self) -> Result<Civil, &'static str> {
        let carried = |civil| Time::at(civil, Zone::Utc).local().1;
        let hour =
            self.is_afternoon
                .map_or(self.civil.hour, |is_afternoon| match self.civil.hour {
                    hour @ ..=12 => hour % 12 + if is_afternoon { 12 } else { 0 },
                    hour => hour,
                });
        let civil = Civil {
            hour,
            month: self.civil.month.max(1),
            day: self.day.unwrap_or(1),
            ..self.civil
        };
        let Some(day) = self.day_of_year else {
            return if carried(civil).day == civil.day {
                Ok(civil)
            } else {
                Err("day out of range")
            };
        };
        let dated = carried(Civil {
            month: 1,
            day,
            ..civil
        });
        if dated.year != civil.year {
            Err("day-of-year out of range")
        } else if ![0, dated.month].contains(&self.civil.month) {
            Err("day-of-year does not match month")
        } else if self.day.is_some_and(|day| day != dated.day) {
            Err("day-of-year does not match day")
        } else {
            Ok(dated)
        }
    }

    /// Puts the time in the zone that the text named, which is the local one if that fits.
    fn place(&self, civil: Civil) -> Time {
        let name = self.zone_name.to_str_lossy();
        if self.is_utc {
            return Time::at(civil, Zone::Utc);
        }
        if let Some(offset) = self.offset {
            let time = Time::at(civil, Zone::Fixed(offset, name.as_ref().into()));
            let (local_offset, local_name) = Zone::Local.at(time.seconds);
            let is_local = local_offset == offset && (name.is_empty() || name == local_name);
            return if is_local {
                time.in_zone(Zone::Local)
            } else {
                time
            };
        }
        if name.is_empty() {
            return Time::at(civil, Zone::Local);
        }
        // The name may be the local zone's for another season.
        let mut seasons = [0, 3, 6, 9].into_iter().map(|months| {
            Zone::Local.at(Civil {
                month: civil.month + months,
                ..civil
            }
            .seconds())
        });
        if let Some((offset, _)) = seasons.find(|(_, local_name)| *local_name == name) {
            return Time::at(civil, Zone::Fixed(offset, "".into())).in_zone(Zone::Local);
        }
        // Go takes the clock of an unknown zone as UTC.
        let hours: i64 = name
            .strip_prefix("GMT")
            .and_then(|hours| hours.parse().ok())
            .unwrap_or(0);
        Time::at(civil, Zone::Utc).in_zone(Zone::Fixed(hours * 3600, name.as_ref().into()))
    }
}

/// How much of `text` Go takes for a zone's abbreviation.
fn zone_name_length(text: &[u8]) -> Option<usize> {
    let signed_hours = |text: &[u8]| {
        let [b'+' | b'-', rest @ ..] = text else {
            return None;
        };
        let count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        rest[..count]
            .to_str_lossy()
            .parse::<u8>()
            .ok()
            .filter(|&hours| hours < 24)
            .map(|_| 1 + count)
    };
    match text {
        _ if text.len() < 3 => None,
        [b'C', b'h', b'S', b'T', ..] | [b'M', b'e', b'S', b'T', ..] => Some(4),
        [b'G', b'M', b'T', rest @ ..] => Some(3 + signed_hours(rest).unwrap_or(0)),
        [b'+' | b'-', ..] => signed_hours(text),
        _ => match &text[..text
            .iter()
            .take_while(|byte| byte.is_ascii_uppercase())
            .count()]
        {
            name @ ([_, _, _] | [_, _, _, b'T'] | [_, _, _, _, b'T'] | b"WITA") => Some(name.len()),
            _ => None,
        },
    }
}
