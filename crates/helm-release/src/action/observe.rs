//! Reads a release's state and drift.

use futures::future::{OptionFuture, join, try_join_all};
use kube_ops::{Drift, Inventory, Rules, Survey};

use crate::operation::Operation;
use crate::state::{Applied, Seen};
use crate::storage::{Head, Record, Revision};
use crate::{Error, Memo, Outputs, Status};

pub struct Observation {
    pub revision: u32,
    pub status: Status,
    pub chart_name: String,
    pub chart_version: String,
    pub app_version: String,
    /// Objects and field paths, never values.
    pub drift: Vec<String>,
    /// `None` if those that the caller has still stand.
    pub outputs: Option<Outputs>,
    /// To be passed to the next call.
    pub memo: Memo,
}

impl Observation {
    pub(super) fn new(
        applied: Option<Applied>,
        seen: Seen,
        drift: Vec<String>,
        outputs: Option<Outputs>,
    ) -> Self {
        Self {
            revision: seen.revision,
            status: seen.status,
            chart_name: seen.chart_name.clone(),
            chart_version: seen.chart_version.clone(),
            app_version: seen.app_version.clone(),
            drift,
            outputs,
            memo: Memo {
                applied,
                seen: Some(seen),
            },
        }
    }
}

impl Operation<'_> {
    pub(crate) async fn observe(&self, memo: &Memo) -> Result<Option<Observation>, Error> {
        loop {
            let remembered =
                OptionFuture::from(memo.seen.as_ref().map(|seen| self.survey(&seen.inventory)));
            let (heads, survey) = join(self.heads(Some(memo)), remembered).await;
            let heads = heads?;
            let Some(head) = heads
                .last()
                .filter(|head| head.status != Status::Uninstalled)
            else {
                return Ok(None);
            };
            let observation = match memo.seen_of(head).zip(survey) {
                Some((seen, survey)) => self.observe_known(memo, seen.clone(), survey?).await?,
                None => self.observe_new(memo, head, &heads).await?,
            };
            // Otherwise the record went between the list and the read.
            if observation.is_some() {
                return Ok(observation);
            }
            self.session()
                .sleep(std::time::Duration::from_millis(100))
                .await?;
        }
    }

    async fn observe_known(
        &self,
        memo: &Memo,
        mut seen: Seen,
        survey: Survey,
    ) -> Result<Option<Observation>, Error> {
        let drift = if survey.needs_objects() {
            let Some(last) = self.read(seen.revision).await? else {
                return Ok(None);
            };
            self.compare(survey, &last, &seen).await?
        } else {
            survey.finish()
        };
        let lines = self.note_drift(&mut seen, drift).await?;
        Ok(Some(Observation::new(
            memo.applied.clone(),
            seen,
            lines,
            None,
        )))
    }

    async fn observe_new(
        &self,
        memo: &Memo,
        head: &Head,
        heads: &[Head],
    ) -> Result<Option<Observation>, Error> {
        let Some(last) = self.read(head.revision).await? else {
            return Ok(None);
        };
        let (applied, mut seen) = self.recognise(memo.applied.clone(), &last, heads).await?;
        let lines = if seen.status == Status::Deployed {
            let drift = self.drift(&last, &seen).await?;
            self.note_drift(&mut seen, drift).await?
        } else {
            Vec::new()
        };
        self.observation(applied, seen, &last, lines)
            .await
            .map(Some)
    }

    /// Compares a record, whoever wrote it, with what was applied.
    pub(super) async fn recognise(
        &self,
        mut applied: Option<Applied>,
        last: &Revision,
        heads: &[Head],
    ) -> Result<(Option<Applied>, Seen), Error> {
        let mut seen = self.seen(&last.head, &last.record, applied.as_ref());
        if let Some(applied) = applied
            .as_mut()
            .filter(|applied| applied.record_uid != last.head.uid)
        {
            seen.diverged = seen.status != Status::Deployed
                || !applied.matches(&last.record)?
                || !self.has_write_only_of(applied, last, heads).await?;
            if !seen.diverged {
                applied.record_uid.clone_from(&last.head.uid);
            }
        }
        Ok((applied, seen))
    }

    /// No digest of write-only values is kept, so they are compared with those in the record that was applied.
    async fn has_write_only_of(
        &self,
        applied: &Applied,
        last: &Revision,
        heads: &[Head],
    ) -> Result<bool, Error> {
        if applied.write_only.is_empty() {
            return Ok(true);
        }
        let Some(now) = self.write_only_of(&last.record, &applied.write_only) else {
            return Ok(false);
        };
        let Some(earlier) = self.applied_record(applied, heads).await? else {
            return Ok(true);
        };
        Ok(self
            .write_only_of(&earlier.record, &applied.write_only)
            .is_none_or(|sent| sent == now))
    }

    pub(super) fn seen(&self, head: &Head, record: &Record, applied: Option<&Applied>) -> Seen {
        Seen {
            driver: self.store.driver,
            record_uid: head.uid.clone(),
            resource_version: head.resource_version.clone(),
            revision: head.revision,
            status: head.status,
            chart_name: record.chart_field("name").to_owned(),
            chart_version: record.chart_field("version").to_owned(),
            app_version: record.chart_field("appVersion").to_owned(),
            diverged: false,
            unserved: false,
            // Until the first apply after an import, any value may turn out to be write-only.
            confidential: applied.is_none_or(|applied| !applied.write_only.is_empty())
                || record.mark().is_some_and(|mark| mark.write_only),
            inventory: Inventory::default(),
        }
    }

    pub(super) async fn observation(
        &self,
        applied: Option<Applied>,
        seen: Seen,
        last: &Revision,
        drift: Vec<String>,
    ) -> Result<Observation, Error> {
        let outputs = if seen.confidential {
            Outputs::default()
        } else {
            Outputs::of(last, &self.store.namespace, &self.session()).await?
        };
        Ok(Observation::new(applied, seen, drift, Some(outputs)))
    }

    /// How the live objects differ from the manifest of `last`.
    pub(super) async fn drift(&self, last: &Revision, seen: &Seen) -> Result<Drift, Error> {
        let mut inventory = seen.inventory.clone();
        inventory.assume(&last.manifest.objects(), &self.store.namespace);
        self.compare(self.survey(&inventory).await?, last, seen)
            .await
    }

    async fn survey(&self, inventory: &Inventory) -> Result<Survey, Error> {
        Ok(self.session().survey(inventory, &self.owner()).await?)
    }

    async fn compare(&self, survey: Survey, last: &Revision, seen: &Seen) -> Result<Drift, Error> {
        // The Helm CLI writes under our manager's name, and a killed upgrade may leave no record.
        let rules = Rules {
            complete_at: last.head.written,
            ..self.options.rules(seen.confidential)
        };
        let set = self.set(&last.manifest);
        Ok(survey.compare(&self.session(), &set, &rules).await?)
    }

    pub(super) async fn note_drift(
        &self,
        seen: &mut Seen,
        drift: Drift,
    ) -> Result<Vec<String>, Error> {
        let session = self.session();
        let mut asked = Vec::new();
        for finding in drift.findings.iter().filter(|_| self.options.repair_drift) {
            asked.push(session.serves(&finding.object.api_version, &finding.object.kind));
        }
        seen.unserved = try_join_all(asked).await?.contains(&false);
        let lines = drift.lines();
        seen.inventory = drift.inventory;
        Ok(lines)
    }
}
