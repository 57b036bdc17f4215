//! Reads write-only values back from release records, which are the only place that holds them.

use helm_chart::{KeyPath, Values};
use serde_json::Value;

use crate::call::Call;
use crate::context::Context;
use crate::error::Error;
use crate::history::find_revision;
use crate::state::AppliedSpec;
use crate::storage::{History, RecordMeta, Revision};

/// The values that were last sent. If the record that they were sent to is gone, they come from the serving revision.
pub(crate) async fn last_sent(cx: &Context<'_>, history: &History) -> Result<Values, Error> {
    let applied = cx.last_applied.spec.as_ref();
    let applied = applied.filter(|applied| !applied.write_only.is_empty());
    let applied = applied.ok_or(Error::WriteOnlyLost)?;
    let sent_to = applied_revision(cx, applied, &history.records, &history.active).await?;
    let source = sent_to.as_ref().or(history.serving());
    let values = source.and_then(|source| values_at(cx.call, source, &applied.write_only));
    values.ok_or(Error::WriteOnlyLost)
}

/// Whether `last` has the values that were last sent. No digest of them is kept, so this compares two records.
pub(crate) async fn are_unchanged(
    cx: &Context<'_>,
    applied: &AppliedSpec,
    last: &Revision,
    records: &[RecordMeta],
) -> Result<bool, Error> {
    if applied.write_only.is_empty() {
        return Ok(true);
    }
    let Some(current) = values_at(cx.call, last, &applied.write_only) else {
        return Ok(false);
    };
    let sent_to = applied_revision(cx, applied, records, &[]).await?;
    let sent = sent_to.and_then(|revision| values_at(cx.call, &revision, &applied.write_only));
    Ok(sent.is_none_or(|sent| sent == current))
}

async fn applied_revision(
    cx: &Context<'_>,
    applied: &AppliedSpec,
    records: &[RecordMeta],
    active: &[Revision],
) -> Result<Option<Revision>, Error> {
    match records.iter().find(|meta| meta.uid == applied.record_uid) {
        Some(meta) => find_revision(cx, active, meta).await,
        None => Ok(None),
    }
}

/// Returns `None` unless the revision has a value at every one of `paths`.
fn values_at(call: &Call, revision: &Revision, paths: &[KeyPath]) -> Option<Values> {
    let mut found = Values::default();
    for path in paths {
        let value = revision.record.config.get(path)?;
        report_scalars(call, value);
        found.insert(path, value.clone());
    }
    Some(found)
}

fn report_scalars(call: &Call, value: &Value) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| report_scalars(call, item)),
        Value::Object(map) => map.values().for_each(|item| report_scalars(call, item)),
        Value::String(text) => call.report_secret(text),
        Value::Number(_) | Value::Bool(_) => call.report_secret(&value.to_string()),
        Value::Null => {}
    }
}
