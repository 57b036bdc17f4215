//! Rewrites a Go pattern for the `regex` crate, refusing what Go refuses and in its words.

use super::class;
use crate::{Error, Result};

/// Go's limit on a repeat's count, and on the product of nested ones.
const MOST_REPEATS: usize = 1000;
const LONGEST_PATTERN: usize = 64 << 10;

pub(super) struct Translation {
    pub(super) text: String,
    pub(super) names: Vec<(String, usize)>,
    pub(super) size: usize,
}

pub(super) fn fault(problem: &str) -> Error {
    Error::new(format!("error parsing regexp: {problem}"))
}

/// The part of `whole` that has been read when `rest` is left.
pub(super) fn consumed<'a>(whole: &'a str, rest: &str) -> &'a str {
    &whole[..whole.len() - rest.len()]
}

pub(super) fn translate(pattern: &[u8]) -> Result<Translation> {
    let pattern = str::from_utf8(pattern).map_err(|_| fault("invalid UTF-8"))?;
    if pattern.len() > LONGEST_PATTERN {
        return Err(fault("expression too large"));
    }
    let mut translator = Translator {
        rest: pattern,
        ..Translator::default()
    };
    while let Some(c) = translator.rest.chars().next() {
        translator.item(c)?;
    }
    if !translator.outer.is_empty() {
        return Err(fault("missing closing )"));
    }
    Ok(Translation {
        size: translator.group.total().size,
        text: translator.text,
        names: translator.names,
    })
}

#[derive(Clone, Copy, Default)]
struct Weight {
    size: usize,
    /// The largest product of nested counts.
    repeats: usize,
}

#[derive(Default)]
struct Group {
    earlier: Weight,
    /// What a repeat would apply to.
    last: Option<Weight>,
}

impl Group {
    fn total(&self) -> Weight {
        let last = self.last.unwrap_or_default();
        Weight {
            size: self.earlier.size + last.size,
            repeats: self.earlier.repeats.max(last.repeats).max(1),
        }
    }

    fn push(&mut self, next: Option<Weight>) {
        *self = Self {
            earlier: self.total(),
            last: next,
        };
    }
}

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    text: String,
    names: Vec<(String, usize)>,
    captures: usize,
    group: Group,
    outer: Vec<Group>,
    follows_repeat: bool,
    /// Flags just set. A repeat after them applies to what came before, so they wait for it.
    pending_flags: String,
}

impl<'a> Translator<'a> {
    fn item(&mut self, c: char) -> Result<()> {
        let start = self.rest;
        let follows_repeat = std::mem::take(&mut self.follows_repeat);
        self.rest = &start[c.len_utf8()..];
        match c {
            '(' => self.open(start)?,
            ')' => {
                let outer = self.outer.pop().ok_or_else(|| fault("unexpected )"))?;
                let inner = std::mem::replace(&mut self.group, outer);
                self.group.push(Some(inner.total()));
                self.write(&start[..1]);
            }
            '|' => {
                self.group.push(None);
                self.write(&start[..1]);
            }
            '*' | '+' | '?' => self.repeat(start, follows_repeat, 1)?,
            '{' if let Some((least, most, rest)) = split_counts(self.rest) => {
                self.rest = rest;
                let count = most.unwrap_or(least);
                if count > MOST_REPEATS || least > count {
                    return Err(fault("invalid repeat count"));
                }
                self.repeat(start, follows_repeat, count)?;
            }
            '^' | '$' | '.' => self.atom(&start[..1]),
            '[' => {
                self.rest = start;
                let class = class::bracketed(&mut self.rest)?;
                self.atom(&class);
            }
            '\\' => self.escape(start)?,
            _ => self.atom(&class::literal(c)),
        }
        Ok(())
    }

    fn write(&mut self, text: &str) {
        self.text
            .extend([&std::mem::take(&mut self.pending_flags), text]);
    }

    fn atom(&mut self, text: &str) {
        self.write(text);
        self.group.push(Some(Weight {
            size: 1,
            repeats: 1,
        }));
    }

    fn repeat(&mut self, start: &'a str, follows_repeat: bool, count: usize) -> Result<()> {
        self.rest = self.rest.strip_prefix('?').unwrap_or(self.rest);
        let operator = consumed(start, self.rest);
        if follows_repeat {
            return Err(fault("invalid nested repetition operator"));
        }
        let last = self
            .group
            .last
            .as_mut()
            .ok_or_else(|| fault("missing argument to repetition operator"))?;
        *last = Weight {
            size: last.size * count,
            repeats: last.repeats * count,
        };
        if last.repeats > MOST_REPEATS {
            return Err(fault("invalid repeat count"));
        }
        self.text.push_str(operator);
        self.follows_repeat = true;
        Ok(())
    }

    fn open(&mut self, start: &'a str) -> Result<()> {
        if let Some(named) = self
            .rest
            .strip_prefix("?P<")
            .or(self.rest.strip_prefix("?<"))
            .filter(|rest| !rest.is_empty())
        {
            let (name, rest) = named
                .split_once('>')
                .ok_or_else(|| fault("invalid named capture"))?;
            if name.is_empty() || !name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric()) {
                return Err(fault("invalid named capture"));
            }
            self.names.push((name.to_owned(), self.captures + 1));
            self.rest = rest;
        } else if self.rest.starts_with('?') {
            return self.flags(start);
        }
        self.captures += 1;
        self.enter("(");
        Ok(())
    }

    fn enter(&mut self, opening: &str) {
        self.write(opening);
        self.outer.push(std::mem::take(&mut self.group));
    }

    /// `(?flags)` or `(?flags:`.
    fn flags(&mut self, start: &'a str) -> Result<()> {
        const FLAGS: [char; 4] = ['i', 'm', 's', 'U'];
        let mut rest = start[2..].trim_start_matches(FLAGS);
        let set = consumed(&start[2..], rest);
        let cleared = rest.strip_prefix('-').map(|negated| {
            rest = negated.trim_start_matches(FLAGS);
            consumed(negated, rest)
        });
        let mut chars = rest.chars();
        let end = chars
            .next()
            .filter(|end| matches!(end, ':' | ')') && cleared != Some(""));
        self.rest = chars.as_str();
        let end = end.ok_or_else(|| fault("invalid or unsupported Perl syntax"))?;
        // The `regex` crate wants each flag at most once.
        let off: String = FLAGS
            .into_iter()
            .filter(|&flag| cleared.is_some_and(|cleared| cleared.contains(flag)))
            .collect();
        let on: String = FLAGS
            .into_iter()
            .filter(|&flag| set.contains(flag) && !off.contains(flag))
            .collect();
        let opening = format!("(?{on}{}{off}{end}", if off.is_empty() { "" } else { "-" });
        if end == ':' {
            self.enter(&opening);
        } else if opening != "(?)" {
            self.pending_flags.push_str(&opening);
        }
        Ok(())
    }

    fn escape(&mut self, start: &'a str) -> Result<()> {
        if let Some(quotation) = start.strip_prefix(r"\Q") {
            let (quotation, rest) = quotation.split_once(r"\E").unwrap_or((quotation, ""));
            quotation
                .chars()
                .for_each(|c| self.atom(&class::literal(c)));
            self.rest = rest;
        } else if let Some(assertion @ (r"\A" | r"\z" | r"\b" | r"\B")) = start.get(..2) {
            self.rest = &start[2..];
            self.atom(&format!("(?-u:{assertion})"));
        } else {
            self.rest = start;
            let atom = match class::named(&mut self.rest)? {
                Some(class) => class,
                None => class::literal(class::escaped(&mut self.rest)?),
            };
            self.atom(&atom);
        }
        Ok(())
    }
}

/// Reads `n}`, `n,}` or `n,m}`. Anything else after a brace leaves the brace a literal.
fn split_counts(text: &str) -> Option<(usize, Option<usize>, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    let counts = consumed(text, rest);
    let number = |digits: &str| {
        let is_valid = digits == "0"
            || (!digits.is_empty() && !digits.starts_with('0') && !digits.contains(','));
        is_valid.then(|| digits.parse().unwrap_or(usize::MAX))
    };
    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
    let most = if most.is_empty() {
        None
    } else {
        Some(number(most)?)
    };
    Some((number(least)?, most, rest.strip_prefix('}')?))
}
