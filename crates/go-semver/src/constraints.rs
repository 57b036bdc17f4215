use std::str::FromStr;

use crate::comparator::{Comparator, Operator};
use crate::version::is_identifier_char;
use crate::{Error, Version};

pub(crate) const MAX_BYTES: usize = 512;
pub(crate) const MAX_GROUPS: usize = 32;

/// A version range, such as `>=1.2, <2 || 3.x` or `1.2 - 1.4.5`.
#[derive(Clone, Debug)]
pub struct Constraints {
    /// A version must satisfy every comparator of one group.
    groups: Vec<Vec<Comparator>>,
}

impl Constraints {
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_BYTES {
            return Err(Error::ConstraintTooLong);
        }
        let text = expand_hyphen_ranges(text);
        if text.split("||").count() > MAX_GROUPS {
            return Err(Error::TooManyGroups);
        }
        Ok(Self {
            groups: text
                .split("||")
                .map(parse_group)
                .collect::<Result<_, _>>()?,
        })
    }

    /// A prerelease matches only a group that names some prerelease, as `>=1.25-0` does.
    pub fn matches(&self, version: &Version) -> bool {
        self.groups.iter().any(|group| {
            (version.prerelease().is_empty() || group.iter().any(Comparator::names_prerelease))
                && group.iter().all(|comparator| comparator.matches(version))
        })
    }
}

impl FromStr for Constraints {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

fn parse_group(group: &str) -> Result<Vec<Comparator>, Error> {
    split_group(group)
        .ok_or_else(|| Error::ImproperConstraint(group.to_owned()))?
        .into_iter()
        .map(|(operator, pattern)| Comparator::new(operator, pattern))
        .collect()
}

/// Cuts a group at its spaces and commas.
fn split_group(mut rest: &str) -> Option<Vec<(Operator, &str)>> {
    let mut comparators = Vec::new();
    loop {
        let (operator, operand) = Operator::split_off(rest.trim_ascii_start());
        let (pattern, tail) = split_pattern(operand.trim_ascii_start())?;
        comparators.push((operator, pattern));
        rest = match tail.trim_ascii_start() {
            "" => return Some(comparators),
            next => next.strip_prefix(',').or_else(|| after_spaces(tail))?,
        };
    }
}

/// Rewrites each `a - b` as `>= a, <= b`.
fn expand_hyphen_ranges(mut rest: &str) -> String {
    let mut expanded = String::new();
    while let Some(first) = rest.chars().next() {
        if let Some((low, high, tail)) = split_hyphen_range(rest) {
            expanded.extend([">= ", low, ", <= ", high, " "]);
            rest = tail;
        } else {
            expanded.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    expanded
}

fn split_hyphen_range(text: &str) -> Option<(&str, &str, &str)> {
    let (low, rest) = split_pattern(text.trim_ascii_start())?;
    let rest = after_spaces(after_spaces(rest)?.strip_prefix('-')?)?;
    let (high, rest) = split_pattern(rest)?;
    Some((low, high, rest.trim_ascii_start()))
}

/// Takes a version, which may have wildcards, off the front of `text`.
fn split_pattern(text: &str) -> Option<(&str, &str)> {
    // Helm's grammar lets `|` through here, and refuses it later with another message.
    let is_number_char = |c: char| c.is_ascii_digit() || "xX*|".contains(c);
    let mut rest = after_dotted(text.strip_prefix('v').unwrap_or(text), is_number_char, 3)?;
    for separator in ['-', '+'] {
        rest = rest
            .strip_prefix(separator)
            .and_then(|suffix| after_dotted(suffix, is_identifier_char, usize::MAX))
            .unwrap_or(rest);
    }
    Some(text.split_at(text.len() - rest.len()))
}

/// Skips from one to `most` runs of accepted characters, separated by dots.
fn after_dotted(text: &str, accept: fn(char) -> bool, most: usize) -> Option<&str> {
    let first = after_run(text, accept);
    std::iter::successors(first, |rest| after_run(rest.strip_prefix('.')?, accept))
        .take(most)
        .last()
}

fn after_spaces(text: &str) -> Option<&str> {
    after_run(text, |c| c.is_ascii_whitespace())
}

fn after_run(text: &str, accept: fn(char) -> bool) -> Option<&str> {
    Some(text.strip_prefix(accept)?.trim_start_matches(accept))
}
