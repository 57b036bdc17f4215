//! A list of names in a message.

const LISTED: usize = 20;

/// One indented line for each of the first items, and a count of the rest.
pub fn listing(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let mut lines: Vec<_> = items
        .by_ref()
        .take(LISTED)
        .map(|item| format!("  {}", item.to_string()))
        .collect();
    match items.count() {
        0 => {}
        rest => lines.push(format!("  and {rest} more")),
    }
    lines.join("\n")
}
