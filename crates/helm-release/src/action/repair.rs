//! Repairs drift from the stored manifest.

use kube_ops::Object;

use crate::operation::Operation;
use crate::state::Applied;
use crate::storage::History;
use crate::{Error, Memo, Observation, Status};

impl Operation<'_> {
    pub(crate) async fn repair(&self, memo: &Memo) -> Result<Observation, Error> {
        let history = self.unlocked_history(Some(memo)).await?;
        self.mend(history, Some(memo), memo.applied.clone()).await
    }

    /// A repair makes no revision, so it holds no lock. If an operation began meanwhile, it may have written an
    /// outdated manifest over that one's work; then it starts again from the new manifest.
    pub(super) async fn mend(
        &self,
        mut history: History,
        memo: Option<&Memo>,
        applied: Option<Applied>,
    ) -> Result<Observation, Error> {
        let mut outdated: Vec<Object> = Vec::new();
        loop {
            let last = history.last().ok_or(Error::Gone)?;
            let (applied, mut seen) = self
                .recognise(applied.clone(), last, &history.heads)
                .await?;
            if seen.status != Status::Deployed {
                return self.observation(applied, seen, last, Vec::new()).await;
            }
            if let Some(known) = memo
                .and_then(|memo| memo.seen_of(&last.head))
                .filter(|known| known.confidential == seen.confidential)
            {
                seen.inventory = known.inventory.clone();
            }
            let drift = self.drift(last, &seen).await?;
            let lines = self.note_drift(&mut seen, drift).await?;
            if !self.options.repair_drift
                || seen.unserved
                || (lines.is_empty() && outdated.is_empty())
            {
                return self.observation(applied, seen, last, lines).await;
            }

            let (session, set) = (self.timed(), self.set(&last.manifest));
            seen.inventory.assume(&outdated, &self.store.namespace);
            let outcome = session
                .apply(
                    &set,
                    &seen.inventory,
                    &self.options.rules(seen.confidential),
                )
                .await;
            outcome.result()?;
            if self
                .heads(memo)
                .await?
                .last()
                .is_some_and(|head| head.uid == last.head.uid)
            {
                self.wait(&session, &outcome).await?;
                seen.inventory = outcome.inventory;
                return self.observation(applied, seen, last, Vec::new()).await;
            }
            outdated.extend(set.objects);
            history = self.unlocked_history(memo).await?;
            if history.last().is_none() {
                self.timed()
                    .remove(&outcome.created(), &self.owner())
                    .await
                    .result()?;
            }
        }
    }
}
