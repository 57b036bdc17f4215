//! The ways in which a template or an encoder may write a number.

/// Fewer digits than this also occur by chance.
pub(super) const TELLING_DIGITS: usize = 4;

/// Other spellings of `secret`, if it is a number. Signs are left out, as the digits are what matters.
pub(super) fn spellings(secret: &str) -> Vec<String> {
    let digits = secret.trim().trim_start_matches(['+', '-']);
    let Some(number) = digits
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite())
    else {
        return Vec::new();
    };
    let mut spellings = vec![
        digits.to_owned(),
        // Go's `%v`, `%f`, `%e` and `%E`, then JSON, which does not pad an exponent.
        go_float::format(number, 'f', None),
        go_float::format(number, 'e', None),
        go_float::format(number, 'f', Some(6)),
        go_float::format(number, 'e', Some(6)),
        go_float::format(number, 'e', Some(6)).to_uppercase(),
        format!("{number:e}"),
    ];
    // What `int`, `floor`, `ceil` and `%.0f` make of it.
    let whole = [number.floor(), number.ceil()].map(|whole| format!("{whole:.0}"));
    spellings.extend(
        whole
            .into_iter()
            .filter(|whole| whole.len() >= TELLING_DIGITS),
    );
    if let Some(integer) = digits
        .parse::<u64>()
        .ok()
        .filter(|_| digits.len() >= TELLING_DIGITS)
    {
        spellings.extend([
            format!("{integer:x}"),
            format!("{integer:X}"),
            format!("{integer:o}"),
        ]);
    }
    spellings
}
