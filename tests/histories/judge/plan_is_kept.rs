//! The apply does what the plan showed. That it also does all of it is checked where an apply has succeeded.

use serde_json::Value;
use testbed::items;

use super::{Promise, Verdict};
use crate::catalogue::{Field, Object, Resource};
use crate::model::Model;
use crate::run::Run;
use crate::snapshot::Snapshot;

pub(crate) fn check_only_planned_changes(model: &Model, before: &Snapshot, run: &Run) -> Verdict {
    if let Some(error) = run
        .errors
        .iter()
        .find(|error| error.text.starts_with("Provider produced"))
    {
        return Promise::ApplyFollowsPlan.broken(error.text.lines().next().unwrap_or_default());
    }
    for object in before.changed_in(&model.live) {
        let planned = planned_writers(model, object, run);
        if planned.is_empty() {
            return Promise::ApplyFollowsPlan.broken(format!(
                "{object:?} changed, and no resource that has it was in the plan"
            ));
        }
        let only_the_owner_wrote = planned
            .iter()
            .all(|writer| Some(*writer) == model.configuration.owner(object));
        let is_overwritten = |field: &Field| {
            model.is_left_to_others(*field) && before.value(*field) != model.live.value(*field)
        };
        if only_the_owner_wrote
            && before.uid(object) == model.live.uid(object)
            && let Some(field) = object.fields().find(is_overwritten)
        {
            return Promise::ApplyFollowsPlan.broken(format!(
                "{field:?} is left to someone else, and the apply changed it"
            ));
        }
    }
    Ok(())
}

/// An update names each object that it changes, in `changes` or in a warning, unless an argument is unknown.
/// The `state` after the apply has the `changes` of each update that succeeded.
pub(crate) fn check_previews(
    model: &Model,
    before: &Snapshot,
    run: &Run,
    state: &Value,
) -> Verdict {
    let instances = items(&state["resources"])
        .iter()
        .flat_map(|it| items(&it["instances"]));
    let changes: String = instances
        .map(|it| it["attributes"]["changes"].to_string())
        .collect();
    let has_preview = |writer: &Resource| {
        let is_update = run.actions[writer].iter().all(|action| action == "update");
        let has_failed = run
            .errors
            .iter()
            .any(|error| error.resource == Some(*writer));
        is_update
            && !has_failed
            && model
                .configuration
                .options(*writer)
                .temporary
                .unknown
                .is_none()
    };
    for object in before.changed_in(&model.live) {
        let name = object.title(&model.home);
        // A new custom resource that names no namespace is listed without one.
        let bare = name.replacen(&format!("Widget {}/", model.home), "Widget ", 1);
        let names = |text: &String| text.contains(&name) || text.contains(&bare);
        let is_named = names(&changes) || run.warnings.iter().any(|warning| names(&warning.text));
        if !is_named && planned_writers(model, object, run).iter().all(has_preview) {
            return Promise::ApplyFollowsPlan
                .broken(format!("{object:?} changed, and no preview named it"));
        }
    }
    Ok(())
}

fn planned_writers(model: &Model, object: Object, run: &Run) -> Vec<Resource> {
    model
        .writers(object)
        .into_iter()
        .filter(|writer| run.changes(*writer))
        .collect()
}
