//! Writes `aws-auth` only over the version that was read, so that no one else's change is lost.

use anyhow::Result;
use kube_client::{Backoff, Error, LiveObject, WriteOptions};

use super::{AuthEntries, AwsAuth, Entry, Principals, SUBJECT, read};
use crate::lifecycle::{Context, StateMut, warn};

/// Makes `desired` the resource's entries. A new resource gets its ID here.
pub(super) async fn converge<P: Principals>(
    context: &Context,
    desired: &[Entry],
    take_ownership: bool,
    state: StateMut<'_, AuthEntries<P>>,
) -> Result<()> {
    let (id, keys) = (&mut state.outputs.id, &mut state.private.keys);
    let (session, is_new, mut backoff) = (context.session()?, id.is_empty(), Backoff::default());
    let failure = |error| context.failure(SUBJECT, error);
    let resumed = loop {
        let live = read(&session).await.map_err(failure)?;
        let (exists, before) = (
            live.is_some(),
            AwsAuth::new(live.map(LiveObject::into_json))?,
        );
        if is_new {
            *id = before.new_owner(desired);
        }
        let (resumed, old) = (
            is_new && !before.owned_by(id).is_empty(),
            before.object().clone(),
        );
        let after = before
            .remembering(id, keys)
            .set_entries(id, desired, take_ownership)?;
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
                break resumed;
            }
            Err(error) if is_race(&error) && backoff.pause(&session).await.map_err(failure)? => {}
            Err(error) => return Err(failure(error)),
        }
    };
    state.drift.clear();

    if resumed {
        warn(
            context,
            SUBJECT,
            "was resumed",
            &["These entries were there from a run that saved no state."],
        );
    }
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

fn is_race(error: &Error) -> bool {
    error.is_conflict() || error.is_already_exists() || error.is_not_found()
}
