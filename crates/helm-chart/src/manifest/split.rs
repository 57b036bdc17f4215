//! Helm cuts YAML into documents by its text, and in two different ways.

use std::borrow::Cow;

use serde_json::Value;

/// One document of a longer text.
pub(crate) struct Part<'a> {
    pub text: &'a str,
    lines_before: usize,
}

impl Part<'_> {
    /// Parses it as Kubernetes' reader does, which ends every line. Errors count lines in the whole text.
    pub(crate) fn parse(&self) -> Result<Value, go_yaml::Error> {
        self.parse_as(&with_final_newline(self.text))
    }

    pub(crate) fn followed_by_newline(&self) -> Result<Value, go_yaml::Error> {
        self.parse_as(&format!("{}\n", self.text))
    }

    fn parse_as(&self, text: &str) -> Result<Value, go_yaml::Error> {
        go_yaml::parse(text).map_err(|mut error| {
            error.line += self.lines_before;
            error
        })
    }
}

pub(crate) fn with_final_newline(text: &str) -> Cow<'_, str> {
    if text.ends_with('\n') {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("{text}\n"))
    }
}

/// As Kubernetes reads a stream: each document keeps its trailing lines.
pub(crate) fn stream(text: &str) -> Vec<Part<'_>> {
    let mut cutter = Cutter::new(text);
    let mut start = if text.starts_with("---") { 3 } else { 0 };
    for (at, separator) in text.match_indices("\n---") {
        cutter.cut(start, &text[start..=at]);
        start = at + separator.len();
    }
    cutter.cut(start, &text[start..]);
    cutter.parts
}

/// As Helm splits a template's output: a separator takes the whitespace on both its sides.
pub(crate) fn rendered(text: &str) -> Vec<Part<'_>> {
    let mut cutter = Cutter::new(text);
    let mut rest = text.trim_start();
    rest = rest.strip_prefix("---").map_or(rest, str::trim_ascii_start);
    loop {
        let split = rest.split_once("\n---");
        let document = split.map_or(rest, |(before, _)| before.trim_ascii_end());
        let trimmed = document.trim_start();
        cutter.cut(
            text.len() - rest.len() + (document.len() - trimmed.len()),
            trimmed,
        );
        match split {
            Some((_, after)) => rest = after.trim_ascii_start(),
            None => return cutter.parts,
        }
    }
}

struct Cutter<'a> {
    whole: &'a str,
    counted_to: usize,
    lines: usize,
    parts: Vec<Part<'a>>,
}

impl<'a> Cutter<'a> {
    fn new(whole: &'a str) -> Self {
        Self {
            whole,
            counted_to: 0,
            lines: 0,
            parts: Vec::new(),
        }
    }

    fn cut(&mut self, start: usize, text: &'a str) {
        self.lines += self.whole[self.counted_to..start].matches('\n').count();
        self.counted_to = start;
        if !text.trim_start().is_empty() {
            self.parts.push(Part {
                text,
                lines_before: self.lines,
            });
        }
    }
}
