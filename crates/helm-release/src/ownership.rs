//! Tells which of the callers that could manage a release does so.
//!
//! Each caller has a token, and the write that stores a revision as deployed puts it in the record's labels. Helm copies
//! labels to the next revision, from the last one in an upgrade and from the restored one in a rollback. So a new owner
//! also has to replace the token on the older records.

use futures::future::try_join_all;
use kube_client::Backoff;
use serde_json::json;

use crate::context::Context;
use crate::error::Error;
use crate::history::list_records;
use crate::marks::{TOKEN, UNFINISHED};
use crate::state::{LastApplied, TokenOwner};
use crate::status::Status;
use crate::storage::{RecordMeta, StringMap};

/// The newest token counts, since Helm before 3.13 drops the labels that it does not know.
pub(crate) fn token_on(records: &[RecordMeta]) -> Option<&String> {
    let newest_first = records.iter().rev();
    let mut installed = newest_first.take_while(|meta| meta.status != Status::Uninstalled);
    installed.find_map(|meta| meta.labels.get(TOKEN))
}

pub(crate) fn token_owner(cx: &Context<'_>, records: &[RecordMeta]) -> TokenOwner {
    match token_on(records) {
        None => TokenOwner::Nobody,
        Some(token) if Some(token) == cx.options.token.as_ref() => TokenOwner::Caller,
        Some(_) => TokenOwner::Another,
    }
}

/// Whether another owner has taken the release from the caller. An import is itself such a takeover.
pub(crate) fn is_taken_over(cx: &Context<'_>, records: &[RecordMeta]) -> bool {
    !cx.options.is_imported && token_owner(cx, records) == TokenOwner::Another
}

/// The labels of a revision that has not succeeded, which leave the release with its present owner.
pub(crate) fn inherited_labels(records: &[RecordMeta]) -> StringMap {
    let token = token_on(records).map(|token| (TOKEN.to_owned(), token.clone()));
    token.into_iter().collect()
}

/// The labels that make the release the caller's.
pub(crate) fn own_labels(cx: &Context<'_>, records: &[RecordMeta]) -> StringMap {
    // A release from before there were tokens gets none. Its caller may not have stored its token yet, and would be
    // locked out if this run were killed.
    let has_no_token =
        token_on(records).is_none() && records.iter().any(|meta| meta.status.has_succeeded());
    let is_exempt = has_no_token && cx.last_applied.spec.is_some();
    let token = cx.options.token.clone().filter(|_| !is_exempt);
    let unfinished = cx.options.unfinished.then(|| "true".to_owned());
    let labels = [(TOKEN, token), (UNFINISHED, unfinished)].into_iter();
    labels
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect()
}

/// Makes the release the caller's without a new revision. Returns whether the records have changed.
pub(crate) async fn claim(cx: &Context<'_>, records: &[RecordMeta]) -> Result<bool, Error> {
    let labels = own_labels(cx, records);
    let is_needed = labels.contains_key(TOKEN) && token_owner(cx, records) != TokenOwner::Caller;
    let Some((last, older)) = records.split_last().filter(|_| is_needed) else {
        return Ok(false);
    };
    replace_other_tokens(cx, older).await?;
    let labels = json!({TOKEN: labels.get(TOKEN), UNFINISHED: labels.get(UNFINISHED)});
    let patch = json!({"resourceVersion": last.resource_version, "labels": labels});
    let written = cx
        .store
        .try_patch(&cx.session(), last.revision, patch)
        .await?;
    // If an admission webhook drops the label, trying again would never end.
    Ok(written.is_none_or(|meta| meta.labels.get(TOKEN) == cx.options.token.as_ref()))
}

pub(crate) async fn replace_other_tokens(
    cx: &Context<'_>,
    records: &[RecordMeta],
) -> Result<(), Error> {
    let (session, ours, mut writes) = (cx.session(), cx.options.token.as_ref(), Vec::new());
    for meta in records {
        if meta.labels.get(TOKEN).is_some_and(|it| Some(it) != ours) {
            let patch = json!({"labels": {TOKEN: ours, UNFINISHED: null}});
            writes.push(cx.store.try_patch(&session, meta.revision, patch));
        }
    }
    try_join_all(writes).await.map(drop)
}

/// Removes the label that lets another create resume the release, unless one already has.
pub(crate) async fn finish(cx: &Context<'_>) -> Result<LastApplied, Error> {
    let (session, mut backoff) = (cx.session(), Backoff::default());
    let mut last_applied = cx.last_applied.clone();
    loop {
        let records = list_records(cx).await?;
        let last = records.last().ok_or(Error::Gone)?;
        if is_taken_over(cx, &records) {
            return Err(Error::TakenOver);
        }
        let mut writes = Vec::new();
        for meta in records.iter().filter(|meta| meta.is_unfinished()) {
            let patch =
                json!({"resourceVersion": meta.resource_version, "labels": {UNFINISHED: null}});
            writes.push(cx.store.try_patch(&session, meta.revision, patch));
        }
        let written: Option<Vec<_>> = try_join_all(writes).await?.into_iter().collect();
        if let Some(written) = written {
            if let Some(new) = written.last().filter(|new| new.uid == last.uid) {
                last_applied.follow_relabelling(last, new);
            }
            return Ok(last_applied);
        }
        if !backoff.pause(&session).await? {
            return Err(Error::Busy {
                revision: last.revision,
                status: last.status,
            });
        }
    }
}
