use crate::{constraints, version};

/// Why a version or a range was refused, in Helm's words.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("version string empty")]
    Empty,
    #[error("version string is too long (max {} bytes)", version::MAX_BYTES)]
    VersionTooLong,
    #[error("invalid semantic version")]
    Invalid,
    #[error("invalid characters in version")]
    InvalidCharacters,
    #[error("version segment starts with 0")]
    LeadingZero,
    #[error("invalid prerelease string")]
    InvalidPrerelease,
    #[error("invalid metadata string")]
    InvalidMetadata,
    #[error("error parsing version segment: strconv.ParseUint: parsing {0:?}: value out of range")]
    SegmentTooLarge(String),
    #[error("constraint string is too long (max {} bytes)", constraints::MAX_BYTES)]
    ConstraintTooLong,
    #[error("too many constraint groups (max {})", constraints::MAX_GROUPS)]
    TooManyGroups,
    #[error("improper constraint: {0:?}")]
    ImproperConstraint(String),
    #[error("constraint parser error")]
    InvalidBound,
}
