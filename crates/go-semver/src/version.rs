use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::Error;

pub(crate) const MAX_BYTES: usize = 256;

/// A semantic version. Equality and order go by precedence, so build metadata does not count.
#[derive(Clone, Debug)]
pub struct Version {
    numbers: [u64; 3],
    prerelease: String,
    metadata: String,
    original: String,
}

impl Version {
    /// Reads a version leniently: `v1.02` is 1.2.0.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let parts = Parts::of(text, text.strip_prefix('v').unwrap_or(text))?;
        let well_formed = parts.numbers.len() <= 3
            && parts.numbers.iter().all(|number| is_number(number))
            && parts.prerelease.is_none_or(is_identifier_list)
            && parts.metadata.is_none_or(is_identifier_list);
        if !well_formed {
            return Err(Error::Invalid);
        }
        parts.into_version()
    }

    /// Reads a version that follows the Semantic Versioning specification to the letter.
    pub fn parse_strict(text: &str) -> Result<Self, Error> {
        let parts = Parts::of(text, text)?;
        if text.is_empty() {
            Err(Error::Empty)
        } else if parts.numbers.len() < 3 {
            Err(Error::Invalid)
        } else if !parts.metadata.is_none_or(is_identifier_list) {
            Err(Error::InvalidMetadata)
        } else if !parts.prerelease.is_none_or(is_identifier_list) {
            Err(Error::InvalidPrerelease)
        } else if parts.numbers.len() > 3 || !parts.numbers.iter().all(|number| is_number(number)) {
            Err(Error::InvalidCharacters)
        } else if parts.numbers.iter().any(|number| has_leading_zero(number)) {
            Err(Error::LeadingZero)
        } else {
            parts.into_version()
        }
    }

    pub fn major(&self) -> u64 {
        self.numbers[0]
    }

    pub fn minor(&self) -> u64 {
        self.numbers[1]
    }

    pub fn patch(&self) -> u64 {
        self.numbers[2]
    }

    /// What follows the `-`, or nothing.
    pub fn prerelease(&self) -> &str {
        &self.prerelease
    }

    /// What follows the `+`, or nothing.
    pub fn metadata(&self) -> &str {
        &self.metadata
    }

    /// The text that this version was read from.
    pub fn original(&self) -> &str {
        &self.original
    }
}

/// A version cut at its separators, not yet checked.
struct Parts<'a> {
    original: &'a str,
    numbers: Vec<&'a str>,
    prerelease: Option<&'a str>,
    metadata: Option<&'a str>,
}

impl<'a> Parts<'a> {
    fn of(original: &'a str, unprefixed: &'a str) -> Result<Self, Error> {
        if original.len() > MAX_BYTES {
            return Err(Error::VersionTooLong);
        }
        let (rest, metadata) = cut(unprefixed, '+');
        let (numbers, prerelease) = cut(rest, '-');
        Ok(Self {
            original,
            numbers: numbers.split('.').collect(),
            prerelease,
            metadata,
        })
    }

    fn into_version(self) -> Result<Version, Error> {
        let mut numbers = [0; 3];
        for (number, text) in numbers.iter_mut().zip(self.numbers) {
            *number = text
                .parse()
                .map_err(|_| Error::SegmentTooLarge(text.to_owned()))?;
        }
        let prerelease = self.prerelease.unwrap_or_default();
        if prerelease.split('.').any(has_leading_zero) {
            return Err(Error::LeadingZero);
        }
        Ok(Version {
            numbers,
            prerelease: prerelease.to_owned(),
            metadata: self.metadata.unwrap_or_default().to_owned(),
            original: self.original.to_owned(),
        })
    }
}

fn cut(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator)
        .map_or((text, None), |(head, tail)| (head, Some(tail)))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_leading_zero(text: &str) -> bool {
    text.len() > 1 && text.starts_with('0') && is_number(text)
}

pub(crate) fn is_identifier_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-'
}

fn is_identifier_list(text: &str) -> bool {
    text.split('.')
        .all(|part| !part.is_empty() && part.chars().all(is_identifier_char))
}

/// One part of a prerelease. Numbers come before words.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
enum Identifier<'a> {
    Number(u64),
    Word(&'a str),
}

fn identifiers(prerelease: &str) -> impl Iterator<Item = Identifier<'_>> {
    prerelease.split('.').map(|part| {
        part.parse()
            .map_or(Identifier::Word(part), Identifier::Number)
    })
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.numbers
            .cmp(&other.numbers)
            .then(self.prerelease.is_empty().cmp(&other.prerelease.is_empty()))
            .then_with(|| identifiers(&self.prerelease).cmp(identifiers(&other.prerelease)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        for (separator, part) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !part.is_empty() {
                write!(f, "{separator}{part}")?;
            }
        }
        Ok(())
    }
}
