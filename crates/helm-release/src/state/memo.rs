//! What a caller remembers of a release between calls.

use helm_chart::KeyPath;
use kube_ops::{Inventory, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::digest::{Content, masked, recipe};
use crate::storage::{Head, Record};
use crate::{Driver, Error, Spec, Status, WriteOnly};

const FORMAT: u64 = 1;

/// Lets a refresh skip the record, and a plan the chart. It holds no secret and no digest of a write-only value.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub struct Memo {
    /// `None` after an import.
    pub(crate) applied: Option<Applied>,
    pub(crate) seen: Option<Seen>,
}

/// What the caller last converged to.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Applied {
    /// The newest record known to hold it.
    pub record_uid: String,
    pub recipe: String,
    pub arguments: String,
    pub content: Content,
    pub write_only: Vec<KeyPath>,
    pub ignored: Vec<KeyPath>,
    pub labels: Vec<String>,
    pub patched: bool,
}

/// The last revision, as it was last read or written.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Seen {
    pub driver: Driver,
    pub record_uid: String,
    pub resource_version: String,
    pub revision: u32,
    pub status: Status,
    pub chart_name: String,
    pub chart_version: String,
    pub app_version: String,
    /// It is not what was applied.
    pub diverged: bool,
    /// It has drifted in a kind that the cluster does not serve, which only the chart can mend.
    pub unserved: bool,
    /// Write-only values may be in it.
    pub confidential: bool,
    pub inventory: Inventory,
}

impl Memo {
    /// Whether the release, when last observed, was deployed from the chart with this digest and from `spec`.
    pub fn is_current(&self, chart_digest: &str, spec: &Spec) -> bool {
        let (Some(applied), Some(seen)) = (&self.applied, &self.seen) else {
            return false;
        };
        let same_write_only = match &spec.write_only {
            WriteOnly::Keep => self.has_write_only(),
            WriteOnly::Send(values) if !values.is_empty() => false,
            WriteOnly::Send(_) | WriteOnly::None => !self.has_write_only(),
        };
        seen.status == Status::Deployed
            && !seen.diverged
            && !seen.unserved
            && same_write_only
            && applied.recipe == recipe(chart_digest, spec)
            && applied.arguments == arguments(spec, &applied.write_only)
    }

    /// Whether write-only values have been sent, so that [`WriteOnly::Keep`] can find them.
    pub fn has_write_only(&self) -> bool {
        self.applied
            .as_ref()
            .is_some_and(|applied| !applied.write_only.is_empty())
    }

    /// What was seen of this very record, if it has not been rewritten since.
    pub(crate) fn seen_of(&self, head: &Head) -> Option<&Seen> {
        self.seen.as_ref().filter(|seen| {
            seen.record_uid == head.uid && seen.resource_version == head.resource_version
        })
    }
}

/// The part of a spec that its recipe leaves out.
pub(super) fn arguments(spec: &Spec, write_only: &[KeyPath]) -> String {
    let values = masked(
        spec.values.clone(),
        write_only.iter().chain(&spec.ignore_values),
    );
    let mut ignored = spec.ignore_values.clone();
    ignored.sort();
    digest(&json!([values.digest(), spec.labels, ignored]))
}

impl Applied {
    /// Whether another record is as good as the one applied, its write-only values aside.
    pub(crate) fn matches(&self, record: &Record) -> Result<bool, Error> {
        // Only Windlass applies patches.
        let same_recipe = record
            .mark()
            .map_or(!self.patched, |mark| mark.recipe == self.recipe);
        Ok(same_recipe
            && Content::of(
                record,
                &[self.write_only.as_slice(), &self.ignored].concat(),
            )? == self.content)
    }
}

impl From<Memo> for Value {
    fn from(memo: Memo) -> Self {
        json!({"format": FORMAT, "applied": memo.applied, "seen": memo.seen})
    }
}

/// A part that cannot be read is only forgotten: the release is then compared afresh, as after an import.
impl From<Value> for Memo {
    fn from(stored: Value) -> Self {
        if stored["format"] != FORMAT {
            return Self::default();
        }
        Self {
            applied: Applied::deserialize(&stored["applied"]).ok(),
            seen: Seen::deserialize(&stored["seen"]).ok(),
        }
    }
}
