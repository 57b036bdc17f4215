//! Names the state of a release, which decides the action.

use std::fmt;

use crate::status::Status;

/// Why the last revision is not the desired one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum UpgradeReason {
    Status(Status),
    ChartVersion { from: String, to: String },
    Values,
    ChartContent,
    Settings,
    UnservedKind,
}

impl fmt::Display for UpgradeReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "its status is {status}"),
            Self::ChartVersion { from, to } => write!(f, "the chart goes from {from} to {to}"),
            Self::Values => f.write_str("the values differ"),
            Self::ChartContent => f.write_str("the chart's content differs"),
            Self::Settings => f.write_str("a subchart or a setting differs"),
            Self::UnservedKind => f.write_str("the cluster no longer serves one of its kinds"),
        }
    }
}

/// What is known about a release that is installed.
pub(crate) struct Facts {
    /// The caller already manages it, or was told to take it over.
    pub claimed: bool,
    /// Windlass rendered the last revision.
    pub marked: bool,
    /// Some revision has succeeded, and no uninstall has begun since.
    pub serving: bool,
    pub upgrade_reason: Option<UpgradeReason>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum State {
    Absent,
    /// An install or an uninstall never finished.
    Incomplete,
    /// The release belongs to someone else.
    Foreign,
    Outdated(UpgradeReason),
    Current,
}

impl State {
    pub(crate) fn classify(facts: Facts) -> Self {
        // An interrupted create saves no state, so only the mark on the record shows that the work is ours.
        let is_resumable = facts.marked && (!facts.serving || facts.upgrade_reason.is_none());
        match facts.upgrade_reason {
            _ if !facts.claimed && !is_resumable => Self::Foreign,
            _ if !facts.serving => Self::Incomplete,
            Some(reason) => Self::Outdated(reason),
            None => Self::Current,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILED: Option<UpgradeReason> = Some(UpgradeReason::Status(Status::Failed));
    const VALUES: Option<UpgradeReason> = Some(UpgradeReason::Values);

    fn classify(claimed: bool, marked: bool, serving: bool, why: Option<UpgradeReason>) -> State {
        State::classify(Facts {
            claimed,
            marked,
            serving,
            upgrade_reason: why,
        })
    }

    #[test]
    fn a_create_resumes_only_its_own_work() {
        assert_eq!(classify(false, true, false, FAILED), State::Incomplete);
        assert_eq!(classify(false, true, true, None), State::Current);
        assert_eq!(classify(false, true, true, VALUES), State::Foreign);
        assert_eq!(classify(false, true, true, FAILED), State::Foreign);
        assert_eq!(classify(false, false, false, FAILED), State::Foreign);
        assert_eq!(classify(false, false, true, None), State::Foreign);
    }

    #[test]
    fn a_claimed_release_converges_whoever_wrote_it() {
        let outdated = State::Outdated(UpgradeReason::Values);
        assert_eq!(classify(true, false, true, None), State::Current);
        assert_eq!(classify(true, false, true, VALUES), outdated);
        assert_eq!(classify(true, false, false, FAILED), State::Incomplete);
    }
}
