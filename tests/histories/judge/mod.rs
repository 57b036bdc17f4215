//! The promises, checked against the model and plain reads. Nothing here shares code with the provider.

mod empty_plan;
mod next_apply;
mod no_loss;
mod plan_is_kept;

use std::fmt;

pub(crate) use empty_plan::{Mismatch, check_plan, mismatches};
pub(crate) use next_apply::Advice;
pub(crate) use no_loss::{check_nothing_is_lost, check_untouched};
pub(crate) use plan_is_kept::{check_only_planned_changes, check_previews};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    NothingIsLost,
    EmptyPlanMeansMatch,
    ApplyFollowsPlan,
    NextApplyWorks,
}

pub(crate) struct Broken {
    pub(crate) promise: Promise,
    reason: String,
}

pub(crate) type Verdict<T = ()> = Result<T, Broken>;

impl Promise {
    pub(crate) fn broken<T>(self, reason: impl fmt::Display) -> Verdict<T> {
        Err(Broken {
            promise: self,
            reason: reason.to_string(),
        })
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let promise = match self.promise {
            Promise::NothingIsLost => "Nothing is lost",
            Promise::EmptyPlanMeansMatch => "An empty plan means that the cluster matches",
            Promise::ApplyFollowsPlan => "The apply does what the plan showed",
            Promise::NextApplyWorks => {
                "The next apply works, or its error gives the step that makes it work"
            }
        };
        write!(f, "The promise \"{promise}\" is broken: {}.", self.reason)
    }
}
