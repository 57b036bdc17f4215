//! Go's `regexp`, on the `regex` crate, which matches alike but reads patterns differently.

mod class;
mod reach;
mod translate;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use bstr::ByteSlice;
use regex::{Regex, RegexBuilder};

use self::reach::Reach;
use super::unicode;
use crate::buffer::Buffer;
use crate::{Result, limits};

const CACHED_PATTERNS: usize = 256;
/// A larger program is compiled afresh each time, so that the cache stays small.
const CACHED_PROGRAM_BYTES: usize = 256 << 10;
const PROGRAM_BYTES: usize = 16 << 20;
const STEPS_TO_COMPILE: usize = 2_000;
const STEPS_TO_COMPILE_LARGE: usize = 300_000;

/// Finding every match can take quadratic time, so in longer texts each search is metered.
const UNMETERED_TEXT_BYTES: usize = 4096;

thread_local! {
    /// Not shared between threads, or a render's steps would depend on the renders beside it.
    static CACHE: RefCell<HashMap<Box<[u8]>, Rc<Regexp>>> = RefCell::default();
}

pub(crate) struct Regexp {
    regex: Regex,
    /// The names of groups, with their numbers. Go lets several share one.
    names: Vec<(String, usize)>,
    /// The number of characters that the pattern has once its repeats are written out.
    size: usize,
}

/// The extent of a match, then of each group.
pub(crate) type Groups = [Option<Range<usize>>];

/// A pattern in Go's syntax, rewritten to mean the same to the `regex` crate.
pub fn regex_source(pattern: &str) -> Result<String> {
    Ok(translate::translate(pattern.as_bytes())?.text)
}

impl Regexp {
    pub(crate) fn compile(pattern: &[u8]) -> Result<Rc<Self>> {
        if let Some(regexp) = CACHE.with_borrow(|cache| cache.get(pattern).cloned()) {
            return Ok(regexp);
        }
        limits::afford(STEPS_TO_COMPILE + 16 * pattern.len())?;
        let translate::Translation { text, names, size } = translate::translate(pattern)?;
        let build = |bytes| {
            RegexBuilder::new(&text)
                .size_limit(bytes)
                .dfa_size_limit(bytes)
                .build()
        };
        if let Ok(regex) = build(CACHED_PROGRAM_BYTES) {
            let regexp = Rc::new(Self { regex, names, size });
            CACHE.with_borrow_mut(|cache| {
                if cache.len() == CACHED_PATTERNS {
                    cache.clear();
                }
                cache.insert(pattern.into(), Rc::clone(&regexp));
            });
            return Ok(regexp);
        }
        limits::afford(STEPS_TO_COMPILE_LARGE)?;
        let regex = build(PROGRAM_BYTES).map_err(|_| translate::fault("expression too large"))?;
        Ok(Rc::new(Self { regex, names, size }))
    }

    fn afford(&self, text: &[u8]) -> Result<()> {
        limits::afford(4 + text.len().saturating_mul(self.size) / 64)
    }

    pub(crate) fn is_match(&self, text: &[u8]) -> Result<bool> {
        self.afford(text)?;
        Ok(self.regex.is_match(&unicode::to_valid(text)))
    }

    /// The first `most` matches.
    pub(crate) fn find(&self, text: &[u8], most: usize) -> Result<Vec<Range<usize>>> {
        let mut matches = Vec::new();
        self.search(text, most.min(limits::LIST_ITEMS + 1), false, |groups| {
            matches.extend(groups[0].clone());
        })?;
        limits::collect(matches)
    }

    /// Hands each of the first `most` matches to `visit`, with its groups if they are wanted.
    pub(crate) fn search(
        &self,
        text: &[u8],
        most: usize,
        wants_groups: bool,
        mut visit: impl FnMut(&Groups),
    ) -> Result<()> {
        self.afford(text)?;
        let valid = unicode::to_valid(text);
        let replaced = if valid.len() == text.len() {
            Vec::new()
        } else {
            replacement_offsets(text)?
        };
        let original =
            |offset: usize| offset - 2 * replaced.partition_point(|&start| start < offset);
        let extent = |found: regex::Match<'_>| original(found.start())..original(found.end());
        let is_metered = most > 1 && text.len() > UNMETERED_TEXT_BYTES;
        let mut reach = None;
        let mut start = 0;
        let mut report = |end: usize, groups: &Groups| {
            visit(groups);
            if !is_metered {
                return limits::afford(4);
            }
            let reach = reach.get_or_insert_with(|| {
                limits::spend(STEPS_TO_COMPILE + self.size);
                Reach::new(self.regex.as_str())
            });
            self.afford(reach.read_from(valid.as_bytes(), std::mem::replace(&mut start, end)))
        };
        if wants_groups {
            let mut matches = self.regex.captures_iter(&valid).take(most);
            matches.try_for_each(|groups| {
                report(
                    groups.get_match().end(),
                    &groups
                        .iter()
                        .map(|group| group.map(extent))
                        .collect::<Vec<_>>(),
                )
            })
        } else {
            self.regex
                .find_iter(&valid)
                .take(most)
                .try_for_each(|found| report(found.end(), &[Some(extent(found))]))
        }
    }

    /// Writes `template` with `$1`, `${1}` and `$name` filled in.
    pub(crate) fn expand(
        &self,
        out: &mut Buffer,
        mut template: &[u8],
        text: &[u8],
        groups: &Groups,
    ) {
        while let Some((before, after)) = template.split_once_str("$") {
            limits::spend(1);
            out.push(before);
            if let Some((name, rest)) = split_reference(after) {
                out.push(&text[self.group(name, groups).unwrap_or_default()]);
                template = rest;
            } else {
                out.push("$");
                template = after.strip_prefix(b"$").unwrap_or(after);
            }
        }
        out.push(template);
    }

    fn group(&self, name: &[u8], groups: &Groups) -> Option<Range<usize>> {
        let number = name
            .to_str_lossy()
            .parse::<usize>()
            .ok()
            .filter(|_| name.len() == 1 || name[0] != b'0');
        match number {
            Some(number) => groups.get(number)?.clone(),
            None => self
                .names
                .iter()
                .filter(|(known, _)| known.as_bytes() == name)
                .find_map(|(_, number)| groups.get(*number)?.clone()),
        }
    }
}

/// Where each byte of invalid UTF-8 stands once it has become a three-byte replacement character.
fn replacement_offsets(text: &[u8]) -> Result<Vec<usize>> {
    let mut end = 0;
    limits::collect(unicode::pieces(text).filter_map(|(c, piece)| {
        end += c.len_utf8();
        (piece.len() < c.len_utf8()).then(|| end - c.len_utf8())
    }))
}

/// Takes `name` or `{name}` off the front of what follows a `$`.
fn split_reference(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let braced = text.strip_prefix(b"{");
    let text = braced.unwrap_or(text);
    let length = unicode::pieces(text)
        .take_while(|&(c, _)| unicode::is_word(c))
        .map(|(_, piece)| piece.len())
        .sum();
    let (name, rest) = text.split_at(length);
    Some((
        name,
        if braced.is_some() {
            rest.strip_prefix(b"}")?
        } else {
            rest
        },
    ))
    .filter(|_| length > 0)
}
