//! Which steps can come next, and how likely each is.

use std::iter;

use proptest::sample::select;
use proptest::strategy::{Strategy, Union};
use testbed::Moment;

use crate::catalogue::{Choice, Field, Kind, Object, Resource};
use crate::configuration::Argument;
use crate::model::Model;
use crate::step::{Change, Command, Edit, Mishap, Step};

/// Few applies here make more writes.
const LAST_WRITE: usize = 6;

pub(crate) fn next_step(model: &Model) -> impl Strategy<Value = Step> + use<> {
    let groups = edits(model)
        .into_iter()
        .chain(changes())
        .chain(commands(model))
        .chain(follow_ups(model));
    let possible = groups.filter_map(|(weight, mut steps)| {
        steps.retain(|step| is_possible(*step, model));
        (!steps.is_empty()).then(|| (weight, select(steps)))
    });
    Union::new_weighted(possible.collect())
}

/// A weight, and steps that share it.
type Group = (u32, Vec<Step>);

fn edits(model: &Model) -> Vec<Group> {
    fn group(weight: u32, edits: impl IntoIterator<Item = Edit>) -> Group {
        (weight, edits.into_iter().map(Step::User).collect())
    }
    // Deleting a namespace takes seconds, so whatever has one is rare.
    let cheap = || {
        pairs(
            Resource::ALL,
            Object::all().filter(|object| !object.is_namespace()),
        )
    };
    let is_sparse = model.configuration.contents.owners.len() < 4;
    vec![
        group(60, values().map(|(field, choice)| Edit::Set(field, choice))),
        group(
            if is_sparse { 250 } else { 25 },
            cheap().map(|(resource, object)| Edit::Add(resource, object)),
        ),
        group(
            2,
            Resource::ALL.map(|resource| Edit::Add(resource, Object::Annex)),
        ),
        group(3, [Edit::Install(Resource::Project)]),
        group(5, [Edit::Install(Resource::ClusterAuth)]),
        group(1, [Edit::Install(Resource::ChallManager)]),
        group(20, Object::all().map(Edit::Omit)),
        group(4, Object::all().map(Edit::Discard)),
        group(
            20,
            pairs(Object::all(), Resource::ALL)
                .map(|(object, resource)| Edit::Move(object, resource)),
        ),
        group(
            35,
            pairs(Resource::ALL, pairs(Field::ALL, Field::PATCH_CHOICES))
                .map(|(patch, (field, choice))| Edit::Patch(patch, field, choice)),
        ),
        group(12, [Resource::PatchA, Resource::PatchB].map(Edit::Remove)),
        group(5, Resource::ALL.map(Edit::Remove)),
        group(if model.was_killed { 200 } else { 3 }, [Edit::Revert]),
        group(7, Resource::ALL.map(Edit::Rename)),
        group(5, Resource::ALL.map(Edit::RenameWithMoved)),
        group(
            9,
            pairs(Resource::ALL, [true, false])
                .map(|(resource, on)| Edit::CreateBeforeDestroy(resource, on)),
        ),
        group(
            12,
            pairs(Resource::ALL, [true, false])
                .map(|(resource, on)| Edit::IgnoreChanges(resource, on)),
        ),
        group(10, Field::ALL.map(|field| Edit::IgnoreField(field, true))),
        group(10, Field::ALL.map(|field| Edit::IgnoreField(field, false))),
        group(
            12,
            pairs(Resource::ALL, [Argument::Namespace, Argument::Content])
                .map(|(resource, argument)| Edit::Unknown(resource, argument)),
        ),
    ]
}

fn changes() -> Vec<Group> {
    fn group(weight: u32, changes: impl IntoIterator<Item = Change>) -> Group {
        (weight, changes.into_iter().map(Step::Other).collect())
    }
    let of_a_field = |change: fn(Field, Choice) -> Change| {
        values().map(move |(field, choice)| change(field, choice))
    };
    vec![
        group(30, of_a_field(Change::KubectlEdit)),
        group(20, of_a_field(Change::KubectlApply)),
        group(8, of_a_field(Change::KubectlReplace)),
        group(12, Object::all().map(Change::KubectlDelete)),
        group(12, [Change::Backup]),
        group(12, Object::all().map(Change::Restore)),
        group(12, Object::all().map(Change::Rewind)),
        group(12, [true, false].map(Change::Autoscaler)),
        group(20, Field::Replicas.choices().map(Change::Scale)),
        group(6, [true, false].map(Change::Webhook)),
        group(8, of_a_field(Change::HelmUpgrade)),
        group(6, Resource::ALL.map(Change::HelmRollback)),
    ]
}

fn commands(model: &Model) -> Vec<Group> {
    fn group(weight: u32, commands: impl IntoIterator<Item = Command>) -> Group {
        (weight, commands.into_iter().map(Step::Cli).collect())
    }
    let has_work = !model.is_converged;
    let mishaps = pairs(
        [Mishap::CutConnection, Mishap::KillProvider, Mishap::KillAll],
        pairs([Moment::Before, Moment::After], 1..=LAST_WRITE),
    );
    vec![
        group(if has_work { 3 } else { 50 }, [Command::Plan]),
        group(if has_work { 100 } else { 3 }, [Command::Apply]),
        group(
            if has_work { 40 } else { 1 },
            mishaps.map(|(mishap, (moment, write))| Command::ApplyWith(mishap, moment, write)),
        ),
        group(8, Resource::ALL.map(Command::Replace)),
        group(if has_work { 10 } else { 1 }, [Command::SavePlan]),
        group(120, [Command::ApplySavedPlan]),
        group(4, Resource::ALL.map(Command::Forget)),
        group(5, Resource::ALL.map(Command::Import)),
        group(4, Resource::ALL.map(Command::ImportFromSecondState)),
        group(5, Resource::ALL.map(Command::CreateInSecondState)),
    ]
}

/// Some faults show only after four or five particular steps, which chance alone seldom lines up. So whatever continues
/// such a sequence is likelier.
fn follow_ups(model: &Model) -> Vec<Group> {
    let configuration = &model.configuration;
    let is_overridden = |field: Field| {
        let live = model.live.value(field);
        live.is_some_and(|live| live != configuration.planned(field))
    };
    let (overridden, untouched): (Vec<_>, Vec<_>) = Field::ALL
        .into_iter()
        .filter(|field| model.is_left_to_others(*field))
        .partition(|field| is_overridden(*field));
    let overrides = untouched.into_iter().flat_map(|field| {
        field
            .choices()
            .map(move |choice| Step::Other(Change::KubectlEdit(field, choice)))
    });
    let hand_backs = overridden.into_iter().map(|field| {
        if configuration.contents.ignored.contains(&field) {
            Step::User(Edit::IgnoreField(field, false))
        } else {
            Step::Other(Change::Autoscaler(false))
        }
    });
    let is_being_added = |object: Object| {
        let owner = configuration.owner(object);
        !model.live.has(object) && owner.is_some_and(|owner| model.is_in_state(owner))
    };
    let kills = pairs([Mishap::KillProvider, Mishap::KillAll], 2..=3)
        .map(|(mishap, write)| Step::Cli(Command::ApplyWith(mishap, Moment::After, write)))
        .filter(|_| !model.was_killed && Object::all().any(is_being_added));
    vec![
        (100, overrides.collect()),
        (
            if model.is_converged { 200 } else { 1 },
            hand_backs.collect(),
        ),
        (100, kills.collect()),
    ]
}

fn pairs<A: Copy, B: Copy>(
    firsts: impl IntoIterator<Item = A>,
    seconds: impl IntoIterator<Item = B>,
) -> impl Iterator<Item = (A, B)> {
    let seconds = Vec::from_iter(seconds);
    firsts
        .into_iter()
        .flat_map(move |first| iter::repeat(first).zip(seconds.clone()))
}

fn values() -> impl Iterator<Item = (Field, Choice)> {
    Field::ALL
        .into_iter()
        .flat_map(|field| field.choices().map(move |choice| (field, choice)))
}

/// Whether a step makes sense now, and changes something. Shrinking skips those that no longer do.
pub(crate) fn is_possible(step: Step, model: &Model) -> bool {
    match step {
        Step::User(edit) => can_edit(edit, model),
        Step::Other(change) => can_change(change, model),
        Step::Cli(command) => can_run(command, model),
    }
}

fn can_edit(edit: Edit, model: &Model) -> bool {
    let configuration = &model.configuration;
    let contents = &configuration.contents;
    // Under `ignore_changes` only values are edited, so that the model need not keep two sets of objects.
    let is_open =
        |resource: Resource, object| resource.accepts(object) && !configuration.is_frozen(resource);
    let can_leave = |object| {
        configuration
            .owner(object)
            .is_some_and(|owner| is_open(owner, object))
    };
    match edit {
        Edit::Set(field, choice) => {
            configuration.owner(field.object()).is_some()
                && configuration.written(field) != field.value(choice)
        }
        Edit::Add(resource, object) => {
            configuration.owner(object).is_none()
                && is_open(resource, object)
                && (resource.kind() != Kind::Component || configuration.has(resource))
        }
        Edit::Omit(object) => can_leave(object),
        Edit::Discard(object) => can_leave(object) && object.can_hold_data(),
        Edit::Move(object, to) => {
            can_leave(object) && is_open(to, object) && configuration.owner(object) != Some(to)
        }
        Edit::Install(resource) => {
            resource.kind() == Kind::Component && !configuration.has(resource)
        }
        Edit::Patch(patch, field, choice) => {
            let has_target =
                field.object() == Object::Shared || configuration.owner(field.object()).is_some();
            let is_free = |(other, held): (&Resource, &(Field, Choice))| {
                held.0 != field || (*other == patch && held.1 != choice)
            };
            patch.kind() == Kind::Patch
                && field.can_be_patched()
                && has_target
                && contents.patches.iter().all(is_free)
        }
        Edit::Remove(resource) | Edit::Rename(resource) => configuration.has(resource),
        Edit::RemoveAll => true,
        Edit::Revert => {
            model
                .last_contents
                .as_ref()
                .is_some_and(|last| last != contents)
                && !Resource::ALL
                    .into_iter()
                    .any(|resource| configuration.is_frozen(resource))
        }
        Edit::RenameWithMoved(resource) => model.is_in_state(resource),
        Edit::CreateBeforeDestroy(resource, on) => {
            configuration.has(resource)
                && configuration.options(resource).create_before_destroy != on
        }
        Edit::IgnoreChanges(resource, true) => {
            resource.kind() != Kind::Patch
                && model.is_settled(resource)
                && !configuration.is_frozen(resource)
        }
        Edit::IgnoreChanges(resource, false) => configuration.is_frozen(resource),
        Edit::IgnoreField(field, on) => {
            field.ignore_path().is_some()
                && configuration.owner(field.object()).is_some()
                && contents.ignored.contains(&field) != on
        }
        Edit::Unknown(resource, argument) => {
            configuration.has(resource)
                && (argument == Argument::Content
                    || (resource.kind() != Kind::Patch && resource != Resource::ClusterAuth))
        }
    }
}

fn can_change(change: Change, model: &Model) -> bool {
    let is_new = |field: Field, choice| {
        !field.is_immutable()
            && model
                .live
                .value(field)
                .is_some_and(|value| value != field.value(choice))
    };
    let is_editable = |object| !matches!(object, Object::Shared | Object::Role);
    let is_free = |field: Field| Object::FREE.contains(&field.object());
    let can_go_back = |object: Object| {
        let has_moved_on = |saved: &serde_json::Value| model.live.get(object) != Some(saved);
        is_editable(object)
            && !object.can_hold_data()
            && model.backup.get(object).is_some_and(has_moved_on)
    };
    match change {
        Change::KubectlEdit(field, choice) => is_new(field, choice) && is_editable(field.object()),
        Change::KubectlApply(field, choice) => {
            is_new(field, choice) && (is_free(field) || field.object() == Object::Shared)
        }
        Change::KubectlReplace(field, choice) => {
            is_new(field, choice) && is_free(field) && !field.object().is_claim()
        }
        // A claim that a pod uses cannot be deleted.
        Change::KubectlDelete(object) => {
            model.live.has(object)
                && !object.is_namespace()
                && is_editable(object)
                && object != Object::Challenges
        }
        Change::Backup => model.live.objects().any(is_editable),
        Change::Restore(object) => {
            can_go_back(object)
                && (object.namespace("") != Some(Object::Team.name(""))
                    || model.live.has(Object::Team))
        }
        Change::Rewind(object) => {
            can_go_back(object) && model.live.uid(object) == model.backup.uid(object)
        }
        Change::Autoscaler(on) => model.is_autoscaled != on && (!on || model.live.has(Object::Web)),
        Change::Scale(choice) => model.is_autoscaled && is_new(Field::Replicas, choice),
        Change::Webhook(on) => {
            model.has_webhook != on && model.configuration.owner(Object::Web).is_some()
        }
        Change::HelmUpgrade(field, choice) => {
            is_new(field, choice)
                && model
                    .configuration
                    .owner(field.object())
                    .is_some_and(|owner| owner.kind() == Kind::Release && model.is_settled(owner))
        }
        Change::HelmRollback(release) => {
            release.kind() == Kind::Release
                && model.is_in_state(release)
                && model.upgraded.contains(&release)
        }
    }
}

fn can_run(command: Command, model: &Model) -> bool {
    let is_whole = |resource: Resource| {
        resource.kind() != Kind::Patch
            && model.is_settled(resource)
            && model
                .configuration
                .objects_of(resource)
                .all(|object| model.is_surely_owned(object))
    };
    match command {
        Command::Plan | Command::Apply | Command::ApplyWith(..) => !model.is_blank(),
        Command::SavePlan => !model.is_blank() && model.saved.is_none(),
        Command::ApplySavedPlan => model.saved.is_some(),
        Command::Replace(resource) | Command::Forget(resource) => model.is_in_state(resource),
        Command::Import(resource)
        | Command::ImportFromSecondState(resource)
        | Command::CreateInSecondState(resource) => is_whole(resource),
    }
}
