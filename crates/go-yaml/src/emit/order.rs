//! Go's "natural" order of map keys: `a2` before `a10`, and signs before letters.

use serde_json::{Map, Value};

use super::Dialect;

type Entry<'a> = (&'a String, &'a Value);

pub(super) fn sorted(map: &Map<String, Value>, dialect: Dialect) -> Vec<Entry<'_>> {
    merge_sort(map.iter().collect(), dialect)
}

/// Go's order is not transitive for every set of keys, and the standard sort may panic on such an order.
fn merge_sort(mut entries: Vec<Entry<'_>>, dialect: Dialect) -> Vec<Entry<'_>> {
    if entries.is_sorted_by(|a, b| !precedes(b.0, a.0, dialect)) {
        return entries;
    }
    let mut merged = Vec::with_capacity(entries.len());
    let mut right = merge_sort(entries.split_off(entries.len() / 2), dialect)
        .into_iter()
        .peekable();
    for left in merge_sort(entries, dialect) {
        merged.extend(std::iter::from_fn(|| {
            right.next_if(|right| precedes(right.0, left.0, dialect))
        }));
        merged.push(left);
    }
    merged.extend(right);
    merged
}

fn precedes(a: &str, b: &str, dialect: Dialect) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    let shared = &a[..at];
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x < y,
        (false, false) => {
            let mut digits_before = shared.bytes().rev().take_while(u8::is_ascii_digit);
            let within_number = (x == '0' || y == '0') && digits_before.any(|digit| digit != b'0');
            (number(&a[at..], within_number), x) < (number(&b[at..], within_number), y)
        }
        (x_is_letter, _)
            if dialect == Dialect::V3 && shared.ends_with(|c: char| c.is_ascii_digit()) =>
        {
            x_is_letter
        }
        (_, y_is_letter) => y_is_letter,
    }
}

/// The value and length of the leading digits. The value wraps as Go's does.
fn number(text: &str, within_number: bool) -> (i64, usize) {
    text.bytes().take_while(u8::is_ascii_digit).fold(
        (i64::from(within_number), 0),
        |(value, length), digit| {
            (
                value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')),
                length + 1,
            )
        },
    )
}
