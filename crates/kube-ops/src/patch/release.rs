//! Lets go of a patch's fields.

use kube_client::{Backoff, LiveObject, ObjectRef, Session, WriteOptions};

use super::{OnDestroy, PatchOwner, PatchState, journal, send, target_has_changed};
use crate::{
    error::{Error, Result},
    managed_fields::{Manager, edit},
};

/// Lets go of every field. A target that is gone needs nothing, nor does a patch that another resource has imported.
pub async fn release(
    session: &Session,
    target: &ObjectRef,
    state: &PatchState,
    owner: &PatchOwner,
    on_destroy: OnDestroy,
) -> Result<()> {
    let (mut state, mut backoff) = (state.clone(), Backoff::default());
    // A cached target may be out of date, so it serves only where a write guarded by its version follows.
    let is_held = |live: &LiveObject| {
        !state.is_taken(live, owner) && Manager::applier(live, state.manager()).is_some()
    };
    let mut found = match session.cache().get(target).await? {
        Some(live) if is_held(&live) => Some(live),
        _ => session.get(target).await?,
    };
    while let Some(live) = found.filter(|live| !state.is_taken(live, owner)) {
        match release_once(session, &mut state, live, on_destroy).await {
            Err(error) if target_has_changed(&error) && backoff.pause(session).await? => {
                found = session.get(target).await?;
            }
            Err(Error::Client(error)) if error.is_invalid() => {
                return Err(Error::RequiredFields(error));
            }
            released => return released,
        }
    }
    Ok(())
}

async fn release_once(
    session: &Session,
    state: &mut PatchState,
    mut live: LiveObject,
    on_destroy: OnDestroy,
) -> Result<()> {
    state.sync_with(&live);
    let manager = state.manager();
    let mut restored = Vec::new();
    if Manager::applier(&live, manager).is_some() && on_destroy != OnDestroy::Keep {
        let mut body = live.reference().skeleton();
        restored = state.restore_into(&mut body, &live, on_destroy);
        // A run that is killed before the fields are handed back leaves only the journal to say whose they are.
        let key = journal::key(manager);
        if let Some(journal) = live.annotation(&key).filter(|_| !restored.is_empty()) {
            body["metadata"]["annotations"][&key] = journal.into();
        }
        live = send(
            session,
            &live,
            &body,
            WriteOptions {
                manager: Some(manager),
                ..WriteOptions::default()
            },
        )
        .await?;
    }
    if Manager::applier(&live, manager).is_some() {
        let mut entries = state.hand_back(&live, &restored);
        entries.retain(|entry| !Manager::of(entry).is_applier(manager));
        edit::store(
            session,
            &live,
            entries,
            journal::removal(manager),
            WriteOptions::metadata_only(),
        )
        .await?;
    }
    Ok(())
}
