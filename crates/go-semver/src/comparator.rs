//! One operator and its bound, such as `>=1.2` or `~3.x`.

use crate::{Error, Version};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Tilde,
    Caret,
}

impl Operator {
    /// Longer spellings stand before their prefixes.
    const SPELLINGS: [(&str, Self); 11] = [
        ("!=", Self::NotEqual),
        (">=", Self::GreaterOrEqual),
        ("=>", Self::GreaterOrEqual),
        ("<=", Self::LessOrEqual),
        ("=<", Self::LessOrEqual),
        ("~>", Self::Tilde),
        (">", Self::Greater),
        ("<", Self::Less),
        ("=", Self::Equal),
        ("~", Self::Tilde),
        ("^", Self::Caret),
    ];

    /// Takes the operator off the front of `text`. None at all means equality.
    pub(crate) fn split_off(text: &str) -> (Self, &str) {
        Self::SPELLINGS
            .iter()
            .find_map(|&(spelling, operator)| Some((operator, text.strip_prefix(spelling)?)))
            .unwrap_or((Self::Equal, text))
    }
}

/// The first number of a bound that is missing or written `x`, `X` or `*`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Wildcard {
    Major,
    Minor,
    Patch,
    None,
}

#[derive(Clone, Debug)]
pub(crate) struct Comparator {
    operator: Operator,
    /// Has zeros from the wildcard on.
    bound: Version,
    wildcard: Wildcard,
}

impl Comparator {
    pub(crate) fn new(operator: Operator, pattern: &str) -> Result<Self, Error> {
        let pattern = pattern.trim_start_matches('v');
        let (numbers, suffix) = pattern.split_at(pattern.find(['-', '+']).unwrap_or(pattern.len()));
        let mut numbers: Vec<_> = numbers
            .split('.')
            .take_while(|number| !matches!(*number, "x" | "X" | "*"))
            .collect();
        let wildcard = match numbers.len() {
            0 => Wildcard::Major,
            1 => Wildcard::Minor,
            2 => Wildcard::Patch,
            _ => Wildcard::None,
        };
        numbers.resize(3, "0");
        let bound =
            Version::parse(&(numbers.join(".") + suffix)).map_err(|_| Error::InvalidBound)?;
        Ok(Self {
            operator,
            bound,
            wildcard,
        })
    }

    pub(crate) fn names_prerelease(&self) -> bool {
        !self.bound.prerelease().is_empty()
    }

    /// Oddities, such as `^*` matching only 0.0.0, are Helm's.
    pub(crate) fn matches(&self, version: &Version) -> bool {
        let bound = &self.bound;
        let major = version.major().cmp(&bound.major());
        let minor = major.then(version.minor().cmp(&bound.minor()));
        let patch = minor.then(version.patch().cmp(&bound.patch()));
        let bound_is_zero = [bound.major(), bound.minor(), bound.patch()] == [0; 3];
        match (self.operator, self.wildcard) {
            (Operator::Equal, Wildcard::None) => version == bound,

            (Operator::NotEqual, Wildcard::Minor) => major.is_ne(),
            (Operator::NotEqual, Wildcard::Patch) => {
                minor.is_ne() || version.prerelease() != bound.prerelease()
            }
            (Operator::NotEqual, _) => version != bound,

            (Operator::Greater, Wildcard::Minor) => major.is_gt(),
            (Operator::Greater, Wildcard::Patch) => minor.is_gt(),
            (Operator::Greater, _) => version > bound,

            (Operator::LessOrEqual, Wildcard::None) => version <= bound,
            (Operator::LessOrEqual, Wildcard::Minor) => major.is_le(),
            (Operator::LessOrEqual, _) => minor.is_le(),

            (Operator::Less, _) => version < bound,
            _ if version < bound => false,
            (Operator::GreaterOrEqual, _) => true,

            (Operator::Equal | Operator::Tilde | Operator::Caret, Wildcard::Minor) => major.is_eq(),
            (Operator::Equal | Operator::Tilde, wildcard) => {
                minor.is_eq() || (bound_is_zero && wildcard != Wildcard::Patch)
            }

            (Operator::Caret, _) if bound.major() > 0 => major.is_eq(),
            (Operator::Caret, wildcard) if bound.minor() > 0 || wildcard == Wildcard::Patch => {
                minor.is_eq()
            }
            (Operator::Caret, _) => patch.is_eq(),
        }
    }
}
