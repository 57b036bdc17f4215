//! Picks the action that a release's state calls for.

use helm_chart::Chart;

use super::assess::Assessment;
use crate::operation::Operation;
use crate::state::State;
use crate::{Error, Memo, Observation, Spec, Status};

pub struct Converged {
    pub observation: Observation,
    pub warnings: Vec<String>,
}

pub struct Failure {
    pub error: Error,
    /// The revision that the failure left, if it made one.
    pub observation: Option<Box<Observation>>,
    pub warnings: Vec<String>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            error,
            observation: None,
            warnings: Vec::new(),
        }
    }
}

impl Operation<'_> {
    pub(crate) async fn converge(
        &self,
        memo: Option<&Memo>,
        chart: &Chart,
        spec: &Spec,
    ) -> Result<Observation, Failure> {
        loop {
            let history = self
                .beside_discovery(chart, self.unlocked_history(memo))
                .await?;
            let assessment = self.assess(history, memo, chart, spec).await?;
            tracing::debug!(release = self.id(), state = ?assessment.state, "classified");
            match (&assessment.state, assessment.history.last()) {
                (State::Foreign, Some(last)) => return Err(self.taken(last).into()),
                (State::Current, _) => return Ok(self.keep(assessment).await?),
                (State::Incomplete, Some(last)) => {
                    self.warn(format!(
                        "Resumed an incomplete release: revision {} was {}.",
                        last.head.revision, last.head.status
                    ));
                }
                (State::Absent | State::Outdated(_), _)
                | (State::Foreign | State::Incomplete, None) => {}
            }
            // Otherwise another operation took the lock first, and what it leaves has to be classified anew.
            if let Some(observation) = self.deploy(&assessment).await? {
                return Ok(observation);
            }
        }
    }

    async fn keep(
        &self,
        Assessment {
            memo,
            history,
            target,
            ..
        }: Assessment<'_>,
    ) -> Result<Observation, Error> {
        let last = history.last().ok_or(Error::Gone)?;
        if memo.is_none() && self.options.owner_label.is_none() && !self.options.upgrade_install {
            self.warn(format!(
                "Resumed revision {}, which was deployed from exactly these arguments.",
                last.head.revision
            ));
        }
        // A run that was killed in its last moment leaves two revisions deployed.
        let earlier = history
            .heads
            .iter()
            .filter(|head| head.status == Status::Deployed && head.uid != last.head.uid);
        self.supersede(earlier.map(|head| head.revision).collect(), &history)
            .await?;
        let applied = target.applied_as(last)?;
        self.mend(history, memo, Some(applied)).await
    }
}
