//! Names the state that a resource is in, and picks what an apply does about it.

use serde::{Deserialize, Serialize};

use super::OnDrift;

/// What comparing the arguments with the refreshed state has shown.
#[derive(Clone, Copy, Default)]
pub(crate) struct Findings {
    /// The action that was begun last, if it did not succeed.
    pub(crate) unfinished: Option<Action>,
    /// The arguments call for other objects than those that were last applied.
    pub(crate) is_outdated: bool,
    pub(crate) has_drifted: bool,
    /// Some argument has changed, whether or not it affects the objects.
    pub(crate) is_reconfigured: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// The resource is not in state.
    Absent,
    /// The last update failed, or the resource has been imported and not applied since.
    Unfinished,
    /// A change of arguments affects the objects.
    Outdated,
    /// Someone else has changed the objects.
    Drifted,
    /// Only arguments that do not bear on the objects have changed, such as `timeout`.
    Reconfigured,
    InSync,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    /// Puts back what was last applied.
    Repair,
    /// Applies what the arguments call for, which also repairs any drift.
    Converge,
}

/// A resource that is not in state has no `findings`.
pub(crate) fn classify(findings: Option<Findings>) -> Status {
    match findings {
        None => Status::Absent,
        Some(Findings {
            unfinished: Some(Action::Converge),
            ..
        }) => Status::Unfinished,
        Some(Findings {
            is_outdated: true, ..
        }) => Status::Outdated,
        Some(
            Findings {
                has_drifted: true, ..
            }
            | Findings {
                unfinished: Some(Action::Repair),
                ..
            },
        ) => Status::Drifted,
        Some(Findings {
            is_reconfigured: true,
            ..
        }) => Status::Reconfigured,
        Some(_) => Status::InSync,
    }
}

impl Status {
    /// With `None`, the apply writes nothing to the cluster.
    pub(crate) fn action(self, on_drift: OnDrift) -> Option<Action> {
        match (self, on_drift) {
            (Self::Absent | Self::Unfinished | Self::Outdated, _) => Some(Action::Converge),
            // New settings may bring a field back under our control, or give something new to wait for.
            (Self::Drifted | Self::Reconfigured, OnDrift::Repair) => Some(Action::Repair),
            (Self::Drifted | Self::Reconfigured, OnDrift::Warn | OnDrift::Ignore)
            | (Self::InSync, _) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_serious_finding_names_the_status() {
        assert_eq!(classify(None), Status::Absent);
        let mut findings = Findings::default();
        assert_eq!(classify(Some(findings)), Status::InSync);
        findings.is_reconfigured = true;
        assert_eq!(classify(Some(findings)), Status::Reconfigured);
        findings.unfinished = Some(Action::Repair);
        assert_eq!(classify(Some(findings)), Status::Drifted);
        (findings.unfinished, findings.has_drifted) = (None, true);
        assert_eq!(classify(Some(findings)), Status::Drifted);
        findings.is_outdated = true;
        assert_eq!(classify(Some(findings)), Status::Outdated);
        findings.unfinished = Some(Action::Converge);
        assert_eq!(classify(Some(findings)), Status::Unfinished);
    }

    #[test]
    fn only_repair_writes_without_a_change_that_bears_on_the_objects() {
        let actions = |status: Status| {
            [OnDrift::Repair, OnDrift::Warn, OnDrift::Ignore]
                .map(|on_drift| status.action(on_drift))
        };
        for status in [Status::Absent, Status::Unfinished, Status::Outdated] {
            assert_eq!(actions(status), [Some(Action::Converge); 3]);
        }
        for status in [Status::Drifted, Status::Reconfigured] {
            assert_eq!(actions(status), [Some(Action::Repair), None, None]);
        }
        assert_eq!(actions(Status::InSync), [None; 3]);
    }
}
