//! Hands out each comment of a block once, so that a rewritten block has them all.

use std::collections::BTreeMap;

use hcl_edit::{
    expr::Expression,
    structure::{Block, BlockLabel},
    visit::{self, Visit},
};

use super::indentation::{indentation_at, line_start, shift};
use super::{Span, span};

pub(super) struct Comments<'a> {
    source: &'a str,
    /// The end of each comment that has not been handed out, by its start.
    pending: BTreeMap<usize, usize>,
}

impl<'a> Comments<'a> {
    pub(super) fn of(source: &'a str, block: &Block) -> Self {
        let mut strings = Strings::default();
        strings.visit_block(block);
        let (mut pending, Span { start: mut at, end }) = (BTreeMap::new(), span(block));
        while let Some(rest) = source.get(at..end)
            && let Some(first) = rest.chars().next()
        {
            let length = if let Some(inner) = rest.strip_prefix("/*") {
                inner.find("*/").map(|length| length + 4)
            } else if first == '#' || rest.starts_with("//") {
                rest.lines().next().map(str::len)
            } else {
                None
            };
            at = match (strings.0.get(&at), length) {
                (Some(&end), _) => end,
                (None, Some(length)) => *pending.entry(at).or_insert(at + length),
                (None, None) => at + first.len_utf8(),
            };
        }
        Self { source, pending }
    }

    /// The comments on the lines above the position `at`, and whether an empty line precedes them.
    pub(super) fn above(&mut self, mut at: usize) -> (Vec<String>, bool) {
        let mut found = Vec::new();
        while let Some(comment) = self.preceding(at) {
            at = comment.start;
            found.push(self.take(comment));
        }
        found.reverse();
        let space = &self.source[self.source[..at].trim_end().len()..at];
        (found, space.matches('\n').count() > 1)
    }

    /// The comment that follows the position `at` on its line.
    pub(super) fn beside(&mut self, at: usize) -> Option<String> {
        self.following(at).map(|comment| self.take(comment))
    }

    pub(super) fn adjoin(&self, span: &Span) -> bool {
        self.preceding(span.start)
            .or(self.following(span.end))
            .is_some()
    }

    fn preceding(&self, at: usize) -> Option<Span> {
        let (&start, &end) = self.pending.range(..at).next_back()?;
        let before = self.source[line_start(self.source, start)..start].trim();
        let is_next = self.source.get(end..at)?.trim().is_empty();
        (is_next && (before.is_empty() || before.ends_with(['{', '[']))).then_some(start..end)
    }

    fn following(&self, at: usize) -> Option<Span> {
        let (&start, &end) = self.pending.range(at..).next()?;
        self.source[at..start]
            .chars()
            .all(|c| matches!(c, ' ' | '\t' | ','))
            .then_some(start..end)
    }

    pub(super) fn within(&mut self, span: Span) -> Vec<String> {
        let found: Vec<_> = self
            .pending
            .range(span)
            .map(|(start, end)| *start..*end)
            .collect();
        found
            .into_iter()
            .map(|comment| self.take(comment))
            .collect()
    }

    fn take(&mut self, comment: Span) -> String {
        self.pending.remove(&comment.start);
        let indentation = indentation_at(self.source, comment.start);
        shift(&self.source[comment], indentation, "")
    }
}

/// The end of each string by its start. Within one, `#` and `//` are text.
#[derive(Default)]
struct Strings(BTreeMap<usize, usize>);

impl Visit for Strings {
    fn visit_expr(&mut self, node: &Expression) {
        if node.is_str() || node.is_string_template() || node.is_heredoc_template() {
            self.0.insert(span(node).start, span(node).end);
        } else {
            visit::visit_expr(self, node);
        }
    }

    fn visit_block_label(&mut self, node: &BlockLabel) {
        self.0.insert(span(node).start, span(node).end);
    }
}
