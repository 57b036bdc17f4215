//! Writes `aws-auth` only over the version that was read, so that no one else's change is lost.

use std::collections::BTreeSet;

use anyhow::Result;
use kube_client::{Backoff, Error, LiveObject, WriteOptions};

use super::{AuthEntries, AwsAuth, Entry, Principals, SUBJECT, read};
use crate::lifecycle::{Context, StateMut, explain, warn};

/// Makes `desired` the resource's entries. A new resource's token becomes its ID here.
pub(super) async fn converge<P: Principals>(
    context: &Context,
    desired: &[Entry],
    take_ownership: bool,
    state: StateMut<'_, AuthEntries<P>>,
) -> Result<()> {
    let (id, keys) = (&mut state.outputs.id, &mut state.private.keys);
    let (session, is_new, mut backoff) = (context.session()?, id.is_empty(), Backoff::default());
    if is_new {
        context.token().unwrap_or_default().clone_into(id);
    }
    let failure = |error| context.failure(SUBJECT, error);
    loop {
        let live = read(&session).await.map_err(failure)?;
        let (exists, mut before) = (
            live.is_some(),
            AwsAuth::new(live.map(LiveObject::into_json))?,
        );
        let old = before.object().clone();
        match before.twin_of(id, desired).filter(|_| is_new) {
            Some(theirs) if take_ownership => before = before.taking(id, &theirs),
            Some(theirs) => return Err(refusal(context, desired, &theirs)),
            None if context.is_imported() => before = before.taking(id, keys),
            None => before = before.remembering(id, keys),
        }
        let after = before.set_entries(id, desired, take_ownership)?;
        let written = match exists {
            _ if *after.object() == old => Ok(()),
            true => session
                .replace(after.object(), WriteOptions::metadata_only())
                .await
                .map(drop),
            false => session
                .create(after.object(), WriteOptions::metadata_only())
                .await
                .map(drop),
        };
        match written {
            Ok(()) => {
                *keys = after.owned_by(id);
                break;
            }
            Err(error) if is_race(&error) && backoff.pause(&session).await.map_err(failure)? => {}
            Err(error) => return Err(failure(error)),
        }
    }
    state.drift.clear();

    let borrowed = desired.iter().filter(|entry| !keys.contains(&entry.key()));
    let borrowed: Vec<_> = borrowed
        .map(|entry| format!("{entry} was there already, and a destroy leaves it."))
        .collect();
    warn(
        context,
        SUBJECT,
        "has some of these entries from someone else",
        &borrowed,
    );
    Ok(())
}

fn refusal(context: &Context, desired: &[Entry], theirs: &BTreeSet<String>) -> anyhow::Error {
    let taken = desired.iter().filter(|entry| theirs.contains(&entry.key()));
    let id = taken.map(Entry::principal).collect::<Vec<_>>().join(",");
    let cause = "Another windlass_cluster_auth has the very same principals.";
    explain(
        SUBJECT,
        "has these entries already",
        cause,
        [context.advice_on_taken(Some(&id))],
    )
}

fn is_race(error: &Error) -> bool {
    error.is_conflict() || error.is_already_exists() || error.is_not_found()
}
