//! Takes fields, and changes those that are held.

use kube_client::{Backoff, LiveObject, Session, WriteOptions};
use serde_json::{Value, json};

use super::{
    FieldPatch, PatchState,
    additions::only_adds,
    await_target, journal, manager, qualified, send,
    state::{Overwritten, held_in},
    target_has_changed,
};
use crate::{
    diff::same_value,
    error::{Error, Result},
    managed_fields::{Manager, edit},
    set::{Owner, apply_body},
};

/// A write whose effect is known.
struct PlannedWrite {
    body: Value,
    after: LiveObject,
    /// The fields that leave the patch. `body` holds their earlier values.
    restored: Vec<Overwritten>,
}

/// Applies `patch` to `live`, its target as it was last read, and returns the result. `state` is true afterwards, also on failure.
pub async fn apply(
    session: &Session,
    patch: &FieldPatch,
    state: &mut PatchState,
    mut live: LiveObject,
) -> Result<LiveObject> {
    let mut backoff = Backoff::default();
    loop {
        match apply_once(session, patch, state, live).await {
            Err(error) if target_has_changed(&error) && backoff.pause(session).await? => {}
            applied => return applied,
        }
        let target = patch.object.reference();
        session.cache().forget(&target);
        live = await_target(session, &target).await?;
    }
}

/// Returns the target before and after `patch`, unless it changes too often to tell. It writes nothing.
pub async fn dry_run(
    session: &Session,
    patch: &FieldPatch,
    state: &PatchState,
    live: &LiveObject,
) -> Result<Option<(LiveObject, LiveObject)>> {
    let attempt = async |live: LiveObject| match plan_write(
        session,
        patch,
        &claim(patch, state, &live)?,
        &live,
    )
    .await
    {
        Err(error) if target_has_changed(&error) => Ok(None),
        planned => planned.map(|planned| Some((live, planned.after))),
    };
    if let Some(versions) = attempt(live.clone()).await? {
        return Ok(Some(versions));
    }
    match session.get(&patch.object.reference()).await? {
        Some(live) => attempt(live).await,
        None => Ok(None),
    }
}

async fn apply_once(
    session: &Session,
    patch: &FieldPatch,
    state: &mut PatchState,
    mut live: LiveObject,
) -> Result<LiveObject> {
    let (wanted, mut next) = (body_for(patch, &live), claim(patch, state, &live)?);
    if let Some(name) = patch
        .manager
        .as_deref()
        .map(qualified)
        .filter(|name| *name != next.manager)
    {
        live = manager::rename(session, &mut next, &name, live).await?;
        state.clone_from(&next);
    }
    // The dry run shows what the write overwrites. New fields, and new values for the very fields that are held,
    // overwrite nothing.
    let overwrites_nothing = match Manager::applier(&live, &next.manager) {
        Some(_) => next.holds_exactly(&wanted, &live),
        None => next.overwritten.is_empty() && only_adds(&wanted, &live),
    };
    let PlannedWrite {
        body,
        after,
        restored,
    } = if overwrites_nothing {
        PlannedWrite {
            body: wanted.clone(),
            after: live.clone(),
            restored: Vec::new(),
        }
    } else {
        plan_write(session, patch, &next, &live).await?
    };
    next.note_overwritten(&live, &after);
    next.overwritten
        .retain(|field| field.path.get(&wanted).is_some());
    // The answer may be lost, or the run killed, before the restored fields are handed back. So both the state and the
    // journal still list them.
    state.uid.clone_from(&next.uid);
    state.overwritten = [&next.overwritten[..], &restored].concat();
    let pending = PatchState {
        overwritten: state.overwritten.clone(),
        ..next.clone()
    };
    let mut live = write(session, patch, &pending, body, &live, false).await?;
    if !restored.is_empty() {
        live = edit::store(
            session,
            &live,
            next.hand_back(&live, &restored),
            json!({}),
            WriteOptions::default(),
        )
        .await?;
    }
    next.held = held_in(&live, &next.manager);
    next.held.retain(|(path, _)| path.get(&wanted).is_some());
    *state = next;
    Ok(live)
}

/// Returns the state from which to patch `live`, with a manager. It fails if the patch is another resource's.
fn claim(patch: &FieldPatch, state: &PatchState, live: &LiveObject) -> Result<PatchState> {
    let mut state = state.clone();
    if state.manager.is_empty() {
        state.manager = manager::choose(patch, &body_for(patch, live), live)?;
    } else if state.is_taken(live, &patch.owner) {
        return Err(Error::ManagerInUse {
            target: live.reference().clone().into(),
            manager: state.manager,
        });
    }
    state.sync_with(live);
    Ok(state)
}

async fn plan_write(
    session: &Session,
    patch: &FieldPatch,
    state: &PatchState,
    live: &LiveObject,
) -> Result<PlannedWrite> {
    let mut body = body_for(patch, live);
    let restored = state.restore_into(&mut body, live, patch.on_destroy);
    let after = write(session, patch, state, body.clone(), live, true).await?;
    Ok(PlannedWrite {
        body,
        after,
        restored,
    })
}

async fn write(
    session: &Session,
    patch: &FieldPatch,
    state: &PatchState,
    body: Value,
    live: &LiveObject,
    dry_run: bool,
) -> Result<LiveObject> {
    let options = WriteOptions {
        manager: Some(&state.manager),
        force: patch.force,
        dry_run,
        ..WriteOptions::default()
    };
    send(
        session,
        live,
        &journal::add(body, patch, &state.manager, &state.overwritten),
        options,
    )
    .await
}

/// Spells each value as the target does, since the server would see a conflict in another spelling.
fn body_for(patch: &FieldPatch, live: &LiveObject) -> Value {
    let mut body = apply_body(&patch.object, &patch.object.reference(), &Owner::default());
    for path in Manager::all(live).flat_map(|manager| manager.fields.leaves()) {
        if let Some((wanted, found)) = path.get(&body).zip(path.get(live.json()))
            && same_value(path.field_path().steps(), wanted, found)
        {
            path.set(&mut body, found.clone());
        }
    }
    body
}
