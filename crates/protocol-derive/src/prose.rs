//! Turns parts of a declaration into the words of its documentation.

use quote::ToTokens;
use syn::{Attribute, Expr, ExprLit, ExprRange, Lit, RangeLimits};

/// A doc comment as Markdown, with each paragraph on one line.
pub(crate) fn description(attributes: &[Attribute]) -> String {
    let mut text = String::new();
    let mut is_code = false;
    for line in attributes.iter().filter_map(doc_line) {
        let line = line.strip_prefix(' ').unwrap_or(&line);
        let is_fence = line.starts_with("```");
        let starts_block = is_code || is_fence || line.starts_with("- ") || line.starts_with('|');
        match line {
            _ if text.is_empty() => text.push_str(line),
            "" => text.push('\n'),
            _ if starts_block || text.ends_with('\n') => text.extend(["\n", line]),
            _ => text.extend([" ", line.trim_start()]),
        }
        is_code ^= is_fence;
    }
    text
}

fn doc_line(attribute: &Attribute) -> Option<String> {
    let doc = attribute
        .meta
        .require_name_value()
        .ok()
        .filter(|meta| meta.path.is_ident("doc"))?;
    match &doc.value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(line),
            ..
        }) => Some(line.value()),
        _ => None,
    }
}

/// Completes "It must be ...".
pub(crate) fn range(range: &ExprRange) -> String {
    let words = |bound: &Expr| bound.to_token_stream().to_string().replace([' ', '_'], "");
    let (start, end) = (
        range.start.as_deref().map(words),
        range.end.as_deref().map(words),
    );
    match (start, end, matches!(range.limits, RangeLimits::Closed(_))) {
        (Some(start), Some(end), true) => format!("from {start} to {end}"),
        (Some(start), Some(end), false) => format!("at least {start} and below {end}"),
        (Some(start), None, _) => format!("at least {start}"),
        (None, Some(end), true) => format!("at most {end}"),
        (None, Some(end), false) => format!("below {end}"),
        (None, None, _) => "a number".to_owned(),
    }
}
