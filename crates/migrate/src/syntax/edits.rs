use std::collections::BTreeMap;

use super::Span;

/// Replacements in one text, by where they start. One that lies within an earlier one is not applied.
#[derive(Clone, Default)]
pub(crate) struct Edits(BTreeMap<usize, (usize, String)>);

impl Edits {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn replace(&mut self, span: Span, text: String) {
        self.0.insert(span.start, (span.end, text));
    }

    /// Modules that share a file may each ask for the same insertion, which is made once.
    pub(crate) fn insert(&mut self, at: usize, text: &str) {
        let (_, inserted) = self.0.entry(at).or_insert((at, String::new()));
        if !inserted.contains(text) {
            inserted.push_str(text);
        }
    }

    pub(crate) fn within(&self, span: Span) -> Self {
        Self(
            self.0
                .range(span)
                .map(|(start, edit)| (*start, edit.clone()))
                .collect(),
        )
    }

    /// The edits that take effect within `span`, in order.
    pub(crate) fn outermost(&self, span: Span) -> impl Iterator<Item = (Span, &str)> {
        let mut position = span.start;
        self.0
            .range(span.start..=span.end)
            .filter_map(move |(&start, (end, text))| {
                if start < position || *end > span.end {
                    return None;
                }
                position = *end;
                Some((start..*end, text.as_str()))
            })
    }

    /// The part `span` of `source`, as edited.
    pub(crate) fn apply(&self, source: &str, span: Span) -> String {
        let (mut edited, mut position) = (String::new(), span.start);
        for (replaced, text) in self.outermost(span.clone()) {
            edited.push_str(&source[position..replaced.start]);
            edited.push_str(text);
            position = replaced.end;
        }
        edited + &source[position..span.end]
    }
}
