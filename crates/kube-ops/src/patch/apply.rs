//! Takes fields, and changes those that are held.

use kube_client::{Backoff, LiveObject, Session, WriteOptions, json::entries};
use serde_json::{Value, json};

use super::{
    FieldPatch, PatchState, await_target, journal, qualified, send,
    state::{Overwritten, held_in},
    target_has_changed,
};
use crate::{
    diff::same_value,
    digest::digest,
    error::{Error, Result},
    managed_fields::{Manager, edit},
    set::{Owner, apply_body},
};

/// The outcome of [`apply`].
pub struct Applied {
    /// The whole target.
    pub live: LiveObject,
    /// Whether a run that saved no state had applied the same fields.
    pub resumed: bool,
}

/// A write whose effect is known.
struct PlannedWrite {
    body: Value,
    after: LiveObject,
    /// The fields that leave the patch. `body` holds their earlier values.
    restored: Vec<Overwritten>,
    resumed: bool,
}

/// Applies `patch` to `live`, its target as it was last read. `state` is true afterwards, also on failure.
pub async fn apply(
    session: &Session,
    patch: &FieldPatch,
    state: &mut PatchState,
    mut live: LiveObject,
) -> Result<Applied> {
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
        &mut state.clone(),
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
) -> Result<Applied> {
    let name = qualified(patch.manager.as_ref().unwrap_or(&state.manager));
    if !state.manager.is_empty() && name != state.manager {
        live = rename(session, state, &name, live).await?;
    }
    let (wanted, mut next) = (body_for(patch, &live), state.clone());
    next.sync_with(&live);
    // New values for the very fields that are held overwrite nobody's, so they need no dry run.
    let PlannedWrite {
        body,
        after,
        restored,
        resumed,
    } = if Manager::applier(&live, &next.manager).is_some() && next.holds_exactly(&wanted, &live) {
        PlannedWrite {
            body: wanted.clone(),
            after: live.clone(),
            restored: Vec::new(),
            resumed: false,
        }
    } else {
        plan_write(session, patch, &mut next, &live).await?
    };
    next.note_overwritten(&live, &after);
    next.overwritten
        .retain(|field| field.path.get(&wanted).is_some());
    let written = write(session, patch, &next, body, &live, false).await;
    // The write may have arrived although its answer was lost, so the next attempt must know all this.
    state.uid.clone_from(&next.uid);
    state.overwritten = [&next.overwritten[..], &restored].concat();
    let mut live = written?;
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
    Ok(Applied { live, resumed })
}

/// This also chooses the manager of a new patch: the first name that is free, or that has applied just the same.
async fn plan_write(
    session: &Session,
    patch: &FieldPatch,
    state: &mut PatchState,
    live: &LiveObject,
) -> Result<PlannedWrite> {
    if !state.manager.is_empty() {
        return dry_run_once(session, patch, state, live).await;
    }
    let derived = format!("{:.8}", digest(&field_names(patch.object.value())));
    let mut candidate = qualified(patch.manager.as_ref().unwrap_or(&derived));
    let mut count = 1;
    loop {
        let mut fresh = PatchState {
            manager: candidate.clone(),
            ..state.clone()
        };
        let planned = dry_run_once(session, patch, &mut fresh, live).await;
        let resumed = Manager::applier(live, &candidate).is_some();
        let is_same = planned.as_ref().map_or_else(target_has_changed, |planned| {
            held_in(&planned.after, &candidate) == held_in(live, &candidate)
        });
        if !resumed || is_same {
            *state = fresh;
            return Ok(PlannedWrite {
                resumed,
                ..planned?
            });
        }
        if patch.manager.is_some() {
            return Err(in_use(live, &candidate));
        }
        count += 1;
        candidate = qualified(&format!("{derived}-{count}"));
    }
}

async fn dry_run_once(
    session: &Session,
    patch: &FieldPatch,
    state: &mut PatchState,
    live: &LiveObject,
) -> Result<PlannedWrite> {
    state.sync_with(live);
    let mut body = body_for(patch, live);
    let restored = state.restore_into(&mut body, live, patch.on_destroy);
    let after = write(session, patch, state, body.clone(), live, true).await?;
    Ok(PlannedWrite {
        body,
        after,
        restored,
        resumed: false,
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
        &journal::add(body, &state.manager, &state.overwritten),
        options,
    )
    .await
}

/// Renames the manager in one write, so that its fields are never without it.
async fn rename(
    session: &Session,
    state: &mut PatchState,
    name: &str,
    mut live: LiveObject,
) -> Result<LiveObject> {
    state.sync_with(&live);
    if Manager::applier(&live, &state.manager).is_some() {
        if Manager::applier(&live, name).is_some() {
            return Err(in_use(&live, name));
        }
        let mut entries = live.managed_fields().to_vec();
        for entry in entries
            .iter_mut()
            .filter(|entry| Manager::of(entry).is_applier(&state.manager))
        {
            entry.manager = Some(name.to_owned());
        }
        live = edit::store(
            session,
            &live,
            entries,
            journal::removal(&state.manager),
            WriteOptions::default(),
        )
        .await?;
    }
    name.clone_into(&mut state.manager);
    Ok(live)
}

fn in_use(live: &LiveObject, manager: &str) -> Error {
    Error::ManagerInUse {
        target: live.reference().clone().into(),
        manager: manager.to_owned(),
    }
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

/// The names of all the fields in `value`, with none of their values, which may be secret.
fn field_names(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(field_names).collect(),
        _ => entries(value)
            .map(|(name, value)| (name.clone(), field_names(value)))
            .collect(),
    }
}
