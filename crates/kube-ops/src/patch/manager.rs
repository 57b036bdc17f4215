//! Chooses and changes the field manager under which a patch holds its fields.

use kube_client::{LiveObject, Session, WriteOptions, json::entries};
use serde_json::Value;

use super::{
    FieldPatch, PatchState, journal, qualified,
    state::{held_in, object_of},
};
use crate::{
    digest::digest,
    error::{Error, Result},
    managed_fields::{ManagedPath, Manager, edit},
};

/// The manager for a new patch. `body` is what it applies.
///
/// A patch that an unfinished create left is resumed, if it shares a field with ours or has the name that we ask for.
/// A finished one with that name, or with no chosen name and the same fields, is refused, since it may well be in another state.
pub(super) fn choose(patch: &FieldPatch, body: &Value, live: &LiveObject) -> Result<String> {
    let named = patch.manager.as_deref().map(qualified);
    let derived = qualified(&format!(
        "{:.8}",
        digest(&field_names(patch.object.value()))
    ));
    for other in Manager::all(live).filter(|manager| manager.is_patch() && manager.applied) {
        let (journal, held) = (journal::read(live, other.name), held_in(live, other.name));
        let is_ours = |(path, _): &(ManagedPath, Value)| path.get(body).is_some();
        let has_our_name = named.as_deref() == Some(other.name);
        let overlaps = held
            .iter()
            .any(|field| is_ours(field) && !field.0.is_list_key());
        if journal.owner.as_ref() == Some(&patch.owner.token)
            || journal.is_unfinished && (has_our_name || overlaps)
        {
            return Ok(other.name.to_owned());
        }
        // A patch that was edited keeps the name that was derived from its first fields.
        let has_our_field_names = other.name.starts_with(&derived)
            || field_names(&object_of(live, &held)) == field_names(body);
        let is_twin =
            named.is_none() && has_our_field_names && overlaps && held.iter().all(is_ours);
        if has_our_name || is_twin {
            return Err(Error::ManagerInUse {
                target: live.reference().clone().into(),
                manager: other.name.to_owned(),
            });
        }
    }
    let mut candidates = std::iter::once(derived.clone())
        .chain((2..=u32::MAX).map(|count| format!("{derived}-{count}")));
    Ok(named
        .or_else(|| candidates.find(|name| Manager::applier(live, name).is_none()))
        .unwrap_or_default())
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

/// Renames the manager in one write, so that its fields are never without it.
pub(super) async fn rename(
    session: &Session,
    state: &mut PatchState,
    name: &str,
    mut live: LiveObject,
) -> Result<LiveObject> {
    state.sync_with(&live);
    if Manager::applier(&live, &state.manager).is_some() {
        if Manager::applier(&live, name).is_some() {
            return Err(Error::ManagerInUse {
                target: live.reference().clone().into(),
                manager: name.to_owned(),
            });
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
