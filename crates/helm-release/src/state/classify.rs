//! Names the state of a release, which decides the action.

use std::fmt;

use crate::Status;

/// Why the last revision is not the one asked for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Difference {
    Status(Status),
    ChartVersion { from: String, to: String },
    Values,
    ChartContent,
    Settings,
    UnservedKind,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(formatter, "its status is {status}"),
            Self::ChartVersion { from, to } => {
                write!(formatter, "the chart goes from {from} to {to}")
            }
            Self::Values => formatter.write_str("the values differ"),
            Self::ChartContent => formatter.write_str("the chart's content differs"),
            Self::Settings => formatter.write_str("a subchart or a setting differs"),
            Self::UnservedKind => {
                formatter.write_str("the cluster no longer serves a kind in its manifest")
            }
        }
    }
}

/// What is known of a release that is installed.
pub(crate) struct Facts {
    /// The caller already manages it, or was told to take it.
    pub claimed: bool,
    /// Windlass rendered the last revision.
    pub marked: bool,
    /// Some revision has succeeded, and no uninstall has begun since.
    pub serving: bool,
    pub difference: Option<Difference>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum State {
    Absent,
    /// An install or an uninstall never finished.
    Incomplete,
    /// Someone else's.
    Foreign,
    Outdated(Difference),
    Current,
}

impl State {
    pub(crate) fn classify(facts: Option<Facts>) -> Self {
        let Some(Facts {
            claimed,
            marked,
            serving,
            difference,
        }) = facts
        else {
            return Self::Absent;
        };
        // An interrupted create saves no state, so its work is known only by the mark.
        let ours = claimed || (marked && (!serving || difference.is_none()));
        match difference {
            _ if !ours => Self::Foreign,
            _ if !serving => Self::Incomplete,
            Some(difference) => Self::Outdated(difference),
            None => Self::Current,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classify(
        claimed: bool,
        marked: bool,
        serving: bool,
        difference: Option<Difference>,
    ) -> State {
        State::classify(Some(Facts {
            claimed,
            marked,
            serving,
            difference,
        }))
    }

    const FAILED: Option<Difference> = Some(Difference::Status(Status::Failed));

    #[test]
    fn a_create_resumes_only_its_own_work() {
        assert_eq!(State::classify(None), State::Absent);
        assert_eq!(classify(false, true, false, FAILED), State::Incomplete);
        assert_eq!(classify(false, true, true, None), State::Current);
        assert_eq!(
            classify(false, true, true, Some(Difference::Values)),
            State::Foreign
        );
        assert_eq!(classify(false, true, true, FAILED), State::Foreign);
        assert_eq!(classify(false, false, false, FAILED), State::Foreign);
        assert_eq!(classify(false, false, true, None), State::Foreign);
    }

    #[test]
    fn a_claimed_release_converges_whoever_wrote_it() {
        assert_eq!(classify(true, false, true, None), State::Current);
        assert_eq!(
            classify(true, false, true, Some(Difference::Values)),
            State::Outdated(Difference::Values)
        );
        assert_eq!(classify(true, false, false, FAILED), State::Incomplete);
    }
}
