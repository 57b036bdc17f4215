//! Reads a release's history, and the values that only its records hold.

use std::time::Instant;

use futures::future::{OptionFuture, join, try_join_all};
use helm_chart::{KeyPath, Values};
use kube_ops::Inventory;
use serde_json::Value;

use crate::operation::Operation;
use crate::recent::HISTORY_LIFE;
use crate::state::Applied;
use crate::storage::{Head, History, Record, Revision};
use crate::{Error, Memo};

impl Operation<'_> {
    pub(super) async fn heads(&self, memo: Option<&Memo>) -> Result<Vec<Head>, Error> {
        helm_chart::validate_release_name(&self.store.name)?;
        let heads = self.store.heads(&self.session()).await?;
        match memo.and_then(|memo| memo.seen.as_ref()) {
            Some(seen) if heads.is_empty() && seen.driver != self.store.driver => {
                Err(Error::DriverChanged {
                    was: seen.driver,
                    now: self.store.driver,
                })
            }
            _ => Ok(heads),
        }
    }

    pub(super) async fn read(&self, revision: u32) -> Result<Option<Revision>, Error> {
        let read = self.store.read(&self.session(), revision).await?;
        Ok(read.inspect(|revision| self.report_secrets_of(revision)))
    }

    fn report_secrets_of(&self, revision: &Revision) {
        let secrets = revision.manifest.secrets(&revision.record.hooks);
        self.call.report_data_of(&secrets);
    }

    /// Reads the history for the call that is about to follow, which meets any error itself.
    pub(crate) async fn read_ahead(&self, memo: Option<&Memo>) {
        if let Ok(history) = self.read_history(memo).await {
            self.pass_on(history);
        }
    }

    pub(super) fn pass_on(&self, history: History) {
        let Some(read_at) = history.read_at else {
            return;
        };
        let life = HISTORY_LIFE.saturating_sub(read_at.elapsed());
        let manifests = history.standing.iter().map(|old| old.record.manifest.len());
        let bytes = manifests.sum();
        (self.call.recent.histories).put(self.id(), history, bytes, life);
    }

    /// The history that the call before has passed on, or else the cluster's.
    pub(super) async fn history(&self, memo: Option<&Memo>) -> Result<History, Error> {
        let Some(history) = self.call.recent.histories.take(&self.id()) else {
            return self.read_history(memo).await;
        };
        for revision in &history.standing {
            self.report_secrets_of(revision);
        }
        Ok(history)
    }

    /// One round trip, if the last revision is still the one in `memo`.
    async fn read_history(&self, memo: Option<&Memo>) -> Result<History, Error> {
        let expected = memo
            .and_then(|memo| memo.seen.as_ref())
            .map(|seen| self.read(seen.revision));
        let (heads, expected) = join(self.heads(memo), OptionFuture::from(expected)).await;
        let (mut heads, mut expected) = (heads?, expected.and_then(Result::ok).flatten());
        loop {
            let wanted = History::standing_among(&heads);
            let is_listed = |revision: &Revision| {
                wanted.iter().any(|head| {
                    head.uid == revision.head.uid && head.status == revision.head.status
                })
            };
            let mut standing: Vec<_> = expected.take().filter(is_listed).into_iter().collect();
            let mut reads = Vec::new();
            for head in wanted
                .iter()
                .filter(|head| standing.iter().all(|known| known.head.uid != head.uid))
            {
                reads.push(self.read(head.revision));
            }
            standing.extend(
                try_join_all(reads)
                    .await?
                    .into_iter()
                    .flatten()
                    .filter(is_listed),
            );
            standing.sort_by_key(|revision| revision.head.revision);
            if standing.len() == wanted.len() {
                let read_at = Some(Instant::now());
                return Ok(History {
                    heads,
                    standing,
                    read_at,
                });
            }
            // Another operation moved on between the list and the reads.
            let listed = std::mem::replace(&mut heads, self.heads(memo).await?);
            if let Some(last) = listed
                .last()
                .filter(|_| versions(&listed) == versions(&heads))
            {
                let problem = "the records' names and their version labels disagree".to_owned();
                return Err(Error::Unreadable {
                    revision: last.revision,
                    problem,
                    remedy: self.store.removal_command(last.revision),
                });
            }
        }
    }

    /// Every object that may be the release's, with the memo's fingerprints if no one has made a revision since.
    pub(super) fn inventory(&self, history: &History, memo: Option<&Memo>) -> Inventory {
        let seen = memo
            .zip(history.last())
            .and_then(|(memo, last)| memo.seen_of(&last.head));
        history.inventory(
            seen.map(|seen| seen.inventory.clone()).unwrap_or_default(),
            &self.store.namespace,
        )
    }

    /// The write-only values last sent: from the record that they were sent to, or if that is gone, the one serving.
    pub(super) async fn kept_values(
        &self,
        applied: &Applied,
        history: &History,
    ) -> Result<Option<Values>, Error> {
        let standing = history
            .standing
            .iter()
            .find(|revision| revision.head.uid == applied.record_uid);
        let older = match standing {
            Some(_) => None,
            None => self.applied_record(applied, &history.heads).await?,
        };
        let source = standing.or(older.as_ref()).or(history.serving());
        Ok(source.and_then(|source| self.write_only_of(&source.record, &applied.write_only)))
    }

    pub(super) async fn applied_record(
        &self,
        applied: &Applied,
        heads: &[Head],
    ) -> Result<Option<Revision>, Error> {
        match heads.iter().find(|head| head.uid == applied.record_uid) {
            Some(head) => self.read(head.revision).await,
            None => Ok(None),
        }
    }

    /// `None` unless the record has a value at every one of `paths`.
    pub(super) fn write_only_of(&self, record: &Record, paths: &[KeyPath]) -> Option<Values> {
        let mut found = Values::default();
        for path in paths {
            let value = record.config.get(path)?;
            self.report_secrets_in(value);
            found.insert(path, value.clone());
        }
        Some(found)
    }

    fn report_secrets_in(&self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.report_secrets_in(item)),
            Value::Object(map) => map.values().for_each(|item| self.report_secrets_in(item)),
            Value::String(text) => self.call.report_secret(text),
            Value::Number(number) => {
                for number in number
                    .as_f64()
                    .into_iter()
                    .flat_map(|number| [number.to_string(), go_yaml::format_float(number)])
                {
                    self.call.report_secret(&number);
                }
            }
            Value::Bool(_) | Value::Null => {}
        }
    }
}

fn versions(heads: &[Head]) -> Vec<&str> {
    heads
        .iter()
        .map(|head| head.resource_version.as_str())
        .collect()
}
