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

/// Whose token the release's records carry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TokenOwner {
    Caller,
    Another,
    Nobody,
}

/// What is known about a release that is installed.
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub(crate) struct Facts {
    pub token: TokenOwner,
    /// The caller does not manage the release yet.
    pub is_create: bool,
    /// The caller has imported the release, or was told to take it over.
    pub may_take_over: bool,
    /// The create that made the release never finished.
    pub is_unfinished_create: bool,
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
        // The cluster cannot tell a lost state from a second one, so a create refuses whatever another create finished.
        let is_ours = match facts.token {
            TokenOwner::Caller => true,
            _ if facts.is_create => facts.is_unfinished_create,
            TokenOwner::Nobody => true,
            TokenOwner::Another => false,
        };
        match facts.upgrade_reason {
            _ if !is_ours && !facts.may_take_over => Self::Foreign,
            _ if !facts.serving => Self::Incomplete,
            Some(reason) => Self::Outdated(reason),
            None => Self::Current,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::TokenOwner::{Another, Caller, Nobody};
    use super::*;

    fn deployed(token: TokenOwner, is_create: bool) -> Facts {
        Facts {
            token,
            is_create,
            may_take_over: false,
            is_unfinished_create: false,
            serving: true,
            upgrade_reason: None,
        }
    }

    fn failed(token: TokenOwner, is_create: bool, is_unfinished_create: bool) -> Facts {
        Facts {
            is_unfinished_create,
            serving: false,
            upgrade_reason: Some(UpgradeReason::Status(Status::Failed)),
            ..deployed(token, is_create)
        }
    }

    #[test]
    fn a_create_resumes_only_what_never_finished() {
        for token in [Another, Nobody] {
            assert_eq!(State::classify(deployed(token, true)), State::Foreign);
            assert_eq!(State::classify(failed(token, true, false)), State::Foreign);
            assert_eq!(
                State::classify(failed(token, true, true)),
                State::Incomplete
            );
        }
        assert_eq!(State::classify(deployed(Caller, true)), State::Current);
    }

    #[test]
    fn a_managed_release_converges_unless_it_has_another_token() {
        for token in [Caller, Nobody] {
            assert_eq!(State::classify(deployed(token, false)), State::Current);
            assert_eq!(
                State::classify(failed(token, false, false)),
                State::Incomplete
            );
        }
        assert_eq!(State::classify(deployed(Another, false)), State::Foreign);
        assert_eq!(
            State::classify(failed(Another, false, true)),
            State::Foreign
        );
    }

    #[test]
    fn a_takeover_upgrades_any_release() {
        let facts = Facts {
            may_take_over: true,
            upgrade_reason: Some(UpgradeReason::Values),
            ..deployed(Another, true)
        };
        assert_eq!(
            State::classify(facts),
            State::Outdated(UpgradeReason::Values)
        );
    }
}
