//! Layouts, which show how the moment `Mon Jan 2 15:04:05 MST 2006` would be written.

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub(super) const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Year,
    ShortYear,
    Number(Quantity, Padding),
    MonthName {
        short: bool,
    },
    WeekdayName {
        short: bool,
    },
    Meridiem {
        upper: bool,
    },
    ZoneName,
    /// Such as `-07:00`, or `Z0700`, which writes UTC as `Z`.
    Offset {
        zulu: bool,
        colons: bool,
        parts: usize,
    },
    /// `.000`, or `.999`, which drops trailing zeros.
    Fraction {
        digits: usize,
        trims: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Month,
    Day,
    DayOfYear,
    Hour,
    Hour12,
    Minute,
    Second,
}

impl Quantity {
    pub(super) fn digits(self) -> usize {
        if self == Self::DayOfYear { 3 } else { 2 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Padding {
    None,
    Zeros,
    Spaces,
}

/// Literal text, and the element after it with its spelling. The last piece has no element.
pub(super) type Piece<'a> = (&'a [u8], Option<(Element, &'a [u8])>);

pub(super) fn pieces(layout: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    let mut remaining = Some(layout);
    std::iter::from_fn(move || {
        let layout = remaining.take()?;
        let found = (0..layout.len()).find_map(|at| Some((at, element(&layout[at..])?)));
        let Some((at, (element, length))) = found else {
            return Some((layout, None));
        };
        remaining = Some(&layout[at + length..]);
        Some((&layout[..at], Some((element, &layout[at..at + length]))))
    })
}

/// The element at the start of `text`, and its length.
fn element(text: &[u8]) -> Option<(Element, usize)> {
    crate::limits::spend(1);
    let ends_word = |rest: &[u8]| !rest.first().is_some_and(u8::is_ascii_lowercase);
    let single = |digit: u8| {
        [
            Quantity::Month,
            Quantity::Day,
            Quantity::Hour12,
            Quantity::Minute,
            Quantity::Second,
        ][usize::from(digit - b'1')]
    };
    Some(match text {
        _ if text.starts_with(b"January") => (Element::MonthName { short: false }, 7),
        _ if text.starts_with(b"Monday") => (Element::WeekdayName { short: false }, 6),
        [b'J', b'a', b'n', rest @ ..] if ends_word(rest) => (Element::MonthName { short: true }, 3),
        [b'M', b'o', b'n', rest @ ..] if ends_word(rest) => {
            (Element::WeekdayName { short: true }, 3)
        }
        [b'M', b'S', b'T', ..] => (Element::ZoneName, 3),
        [b'2', b'0', b'0', b'6', ..] => (Element::Year, 4),
        [b'0', b'6', ..] => (Element::ShortYear, 2),
        [b'1', b'5', ..] => (Element::Number(Quantity::Hour, Padding::Zeros), 2),
        [b'0', b'0', b'2', ..] => (Element::Number(Quantity::DayOfYear, Padding::Zeros), 3),
        [b'_', b'_', b'2', ..] => (Element::Number(Quantity::DayOfYear, Padding::Spaces), 3),
        [b'_', b'2', rest @ ..] if !rest.starts_with(b"006") => {
            (Element::Number(Quantity::Day, Padding::Spaces), 2)
        }
        [b'0', digit @ b'1'..=b'5', ..] => (Element::Number(single(*digit), Padding::Zeros), 2),
        [digit @ b'1'..=b'5', ..] => (Element::Number(single(*digit), Padding::None), 1),
        [b'P', b'M', ..] => (Element::Meridiem { upper: true }, 2),
        [b'p', b'm', ..] => (Element::Meridiem { upper: false }, 2),
        [mark @ (b'-' | b'Z'), b'0', b'7', rest @ ..] => {
            let (tail, parts) = [("0000", 3), (":00:00", 3), ("00", 2), (":00", 2), ("", 1)]
                .into_iter()
                .find(|(tail, _)| rest.starts_with(tail.as_bytes()))?;
            (
                Element::Offset {
                    zulu: *mark == b'Z',
                    colons: tail.contains(':'),
                    parts,
                },
                3 + tail.len(),
            )
        }
        [b'.' | b',', digit @ (b'0' | b'9'), ..] => {
            let digits = text[1..].iter().take_while(|&byte| byte == digit).count();
            if text.get(1 + digits).is_some_and(u8::is_ascii_digit) {
                return None;
            }
            (
                Element::Fraction {
                    digits,
                    trims: *digit == b'9',
                },
                1 + digits,
            )
        }
        _ => return None,
    })
}
