use super::Time;
use super::layout::{self, Element, MONTHS, Padding, Quantity, WEEKDAYS};
use crate::buffer::Buffer;
use crate::{Result, Value};

impl Time {
    pub(crate) fn format(&self, layout: &[u8]) -> Result<Value> {
        let (date, civil) = self.local();
        let (offset, abbreviation) = self.zone.at(self.seconds);
        let name = |name: &'static str, short| if short { &name[..3] } else { name };
        let mut out = Buffer::default();
        for (literal, element) in layout::pieces(layout) {
            out.push(literal);
            let Some((element, spelling)) = element else {
                break;
            };
            match element {
                Element::Year => write!(
                    out,
                    "{}{:04}",
                    if civil.year < 0 { "-" } else { "" },
                    civil.year.abs()
                ),
                Element::ShortYear => write!(out, "{:02}", civil.year.abs() % 100),
                Element::Number(quantity, padding) => {
                    let number = match quantity {
                        Quantity::Month => civil.month,
                        Quantity::Day => civil.day,
                        Quantity::DayOfYear => date.day_of_year().into(),
                        Quantity::Hour => civil.hour,
                        Quantity::Hour12 => (civil.hour + 11) % 12 + 1,
                        Quantity::Minute => civil.minute,
                        Quantity::Second => civil.second,
                    };
                    match padding {
                        Padding::None => write!(out, "{number}"),
                        Padding::Zeros => {
                            write!(out, "{number:0width$}", width = quantity.digits());
                        }
                        Padding::Spaces => {
                            write!(out, "{number:width$}", width = quantity.digits());
                        }
                    }
                }
                Element::MonthName { short } => out.push(name(self.month_name(), short)),
                Element::WeekdayName { short } => out.push(name(self.weekday_name(), short)),
                Element::Meridiem { .. } if civil.hour >= 12 => out.push(spelling),
                Element::Meridiem { upper } => out.push(if upper { "AM" } else { "am" }),
                Element::ZoneName if abbreviation.is_empty() => {
                    write_offset(&mut out, offset, false, 2);
                }
                Element::ZoneName => out.push(&abbreviation),
                Element::Offset { zulu: true, .. } if offset == 0 => out.push("Z"),
                Element::Offset { colons, parts, .. } => {
                    write_offset(&mut out, offset, colons, parts);
                }
                Element::Fraction { digits, trims } => {
                    let all = format!("{:09}", self.nanos);
                    let shown = all[..digits.min(9)].trim_end_matches(|c| trims && c == '0');
                    if !shown.is_empty() {
                        write!(out, "{}{shown}", char::from(spelling[0]));
                    }
                }
            }
        }
        out.finish()
    }

    pub(super) fn month_name(&self) -> &'static str {
        MONTHS[usize::from(self.local().0.month().unsigned_abs()) - 1]
    }

    pub(super) fn weekday_name(&self) -> &'static str {
        WEEKDAYS[usize::from(
            self.local()
                .0
                .weekday()
                .to_sunday_zero_offset()
                .unsigned_abs(),
        )]
    }
}

fn write_offset(out: &mut Buffer, offset: i64, colons: bool, parts: usize) {
    let seconds = offset.abs();
    write!(
        out,
        "{}{:02}",
        if offset <= -60 { '-' } else { '+' },
        seconds / 3600
    );
    for part in &[seconds / 60 % 60, seconds % 60][..parts - 1] {
        write!(out, "{}{part:02}", if colons { ":" } else { "" });
    }
}
