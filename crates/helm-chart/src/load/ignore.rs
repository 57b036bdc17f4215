//! `.helmignore`.

use regex::Regex;

use crate::{Error, glob};

const MAX_RULES: usize = 10_000;

pub(super) struct Rules(Vec<Rule>);

struct Rule {
    pattern: Regex,
    negated: bool,
    folders_only: bool,
    whole_path: bool,
}

impl Rules {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let lines = text
            .trim_start_matches('\u{FEFF}')
            .lines()
            .chain(["templates/.?*"])
            .map(str::trim)
            .enumerate();
        let lines: Vec<_> = lines
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
            .collect();
        if lines.len() > MAX_RULES {
            return Err(Error::file(
                ".helmignore",
                format!("holds more than {MAX_RULES} patterns"),
            ));
        }
        let rules = lines.into_iter().map(|(index, line)| {
            Rule::parse(line).map_err(|problem| {
                Error::file(".helmignore", format!("line {}: {problem}", index + 1))
            })
        });
        rules.collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn ignores(&self, path: &str, is_folder: bool) -> bool {
        // In Helm, `!pattern` does not bring files back: it ignores all that fail to match.
        self.0
            .iter()
            .any(|rule| rule.matches(path, is_folder) != rule.negated)
    }
}

impl Rule {
    fn parse(line: &str) -> Result<Self, &'static str> {
        if line.contains("**") {
            return Err(
                "Helm does not support ** here; a pattern without / already matches at any depth",
            );
        }
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
        Ok(Self {
            pattern: glob::path_pattern(pattern.strip_prefix('/').unwrap_or(pattern))
                .ok_or("the pattern is malformed")?,
            negated: line.starts_with('!'),
            folders_only: line.ends_with('/'),
            whole_path: pattern.contains('/'),
        })
    }

    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let subject = if self.whole_path {
            path
        } else {
            glob::base_name(path)
        };
        (is_folder || !self.folders_only) && self.pattern.is_match(subject)
    }
}
