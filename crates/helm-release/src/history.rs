//! Reads a release's history from the cluster.

use futures::future::{OptionFuture, join, try_join_all};

use crate::context::Context;
use crate::error::Error;
use crate::storage::{History, RecordMeta, Revision};

/// The metadata of every record, oldest first.
pub(crate) async fn list_records(cx: &Context<'_>) -> Result<Vec<RecordMeta>, Error> {
    helm_chart::validate_release_name(&cx.store.name)?;
    let records = cx.store.list(&cx.session()).await?;
    let now = cx.store.driver;
    match cx.last_applied.observed.as_ref().map(|last| last.driver) {
        Some(was) if records.is_empty() && was != now => Err(Error::DriverChanged { was, now }),
        _ => Ok(records),
    }
}

pub(crate) async fn read_revision(
    cx: &Context<'_>,
    number: u32,
) -> Result<Option<Revision>, Error> {
    let decoder = &cx.call.render_cache.decoder;
    let revision = cx.store.read(&cx.session(), number, decoder).await?;
    if let Some(Revision {
        manifest, record, ..
    }) = &revision
    {
        cx.call.report_secrets_and_names(manifest, &record.hooks);
    }
    Ok(revision)
}

/// Takes the revision from `active` if it is there, and otherwise reads it.
pub(crate) async fn find_revision(
    cx: &Context<'_>,
    active: &[Revision],
    meta: &RecordMeta,
) -> Result<Option<Revision>, Error> {
    match active.iter().find(|revision| revision.meta.uid == meta.uid) {
        Some(revision) => Ok(Some(revision.clone())),
        None => read_revision(cx, meta.revision).await,
    }
}

/// This costs one round trip if the last revision is still the one that was last observed.
pub(crate) async fn read_history(cx: &Context<'_>) -> Result<History, Error> {
    let observed = cx.last_applied.observed.as_ref();
    let expected = OptionFuture::from(observed.map(|last| read_revision(cx, last.revision)));
    let (records, expected) = join(list_records(cx), expected).await;
    let (mut records, mut expected) = (records?, expected.and_then(Result::ok).flatten());
    loop {
        let listed = History::active_among(&records);
        let known = expected
            .take()
            .filter(|known| listed.iter().any(|meta| known.is_listed_as(meta)));
        let reads = listed
            .iter()
            .map(|meta| find_revision(cx, known.as_slice(), meta));
        let found = try_join_all(reads).await?.into_iter().zip(listed);
        let active = found.map(|(read, meta)| read.filter(|read| read.is_listed_as(meta)));
        if let Some(active) = active.collect() {
            return Ok(History { records, active });
        }
        // Another operation changed the records between the list and the reads.
        let before = std::mem::replace(&mut records, list_records(cx).await?);
        if let Some(last) = before.last().filter(|_| before == records) {
            let problem = "the records' names and their version labels disagree";
            return Err(cx.store.unreadable(last.revision, problem));
        }
    }
}
