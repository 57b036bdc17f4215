use std::time::Duration;

use jiff::SignedDuration;
use serde_json::Value;

use super::Quantity;

/// Whether two scalars are spellings of one number, quantity or duration.
pub fn same_meaning(left: &Value, right: &Value) -> bool {
    fn agree<T: PartialEq>(
        left: &Value,
        right: &Value,
        read: impl Fn(&Value) -> Option<T>,
    ) -> bool {
        read(left).is_some_and(|left| Some(left) == read(right))
    }
    left == right
        || agree(left, right, Quantity::from_json)
        || agree(left, right, |value| parse_duration(value.as_str()?))
}

/// Reads a duration in Go's syntax, such as `1h30m` or `1.5s`. Negative ones are refused.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    if rest == "0" {
        return Some(Duration::ZERO);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = SignedDuration::ZERO;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        if !matches!(unit, "ns" | "us" | "µs" | "μs" | "ms" | "s" | "m" | "h")
            || matches!(number, "" | ".")
        {
            return None;
        }
        let term = format!(
            "0{}{}",
            number.strip_suffix('.').unwrap_or(number),
            unit.replace('μ', "u")
        );
        total = total.checked_add(term.parse().ok()?)?;
        if tail.is_empty() {
            return i64::try_from(total.as_nanos())
                .is_ok()
                .then(|| total.unsigned_abs());
        }
        rest = tail;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spellings_agree() {
        assert!(same_meaning(&json!("1000m"), &json!(1)));
        assert!(same_meaning(&json!(1.0), &json!(1)));
        assert!(same_meaning(&json!("2160h"), &json!("2160h0m0s")));
        assert!(!same_meaning(&json!("a"), &json!("b")));
    }

    #[test]
    fn durations_follow_go() {
        assert_eq!(parse_duration("1.5h30s"), Some(Duration::from_secs(5430)));
        assert_eq!(parse_duration(".5s"), Some(Duration::from_millis(500)));
        for text in ["", "90d", "5", "h", "-1h", "1h 2m", "9999999999h"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
