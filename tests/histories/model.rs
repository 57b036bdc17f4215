//! What the judge knows: the configuration, the cluster as last read, and what earlier steps have left behind.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalogue::{Choice, Field, Kind, Object, Resource};
use crate::configuration::{Configuration, Contents};
use crate::hcl::Hcl;
use crate::run::Run;
use crate::snapshot::Snapshot;
use crate::step::Edit;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Model {
    /// The history's namespace.
    pub(crate) home: String,
    pub(crate) configuration: Configuration,
    /// The contents when the cluster last matched after an apply.
    pub(crate) last_contents: Option<Contents>,
    /// A saved plan that is not stale yet, and the configuration in it.
    pub(crate) saved: Option<(Configuration, Run)>,
    /// The addresses in the state file.
    pub(crate) addresses: Vec<String>,
    /// The arguments of each resource whose last apply is known to have finished.
    applied: BTreeMap<Resource, String>,
    /// The releases that have more than one revision.
    pub(crate) upgraded: BTreeSet<Resource>,

    pub(crate) live: Snapshot,
    pub(crate) backup: Snapshot,
    /// What the owner of [`Object::Shared`] last applied.
    pub(crate) shared: BTreeMap<Field, Choice>,
    /// Whether a patch was killed since then. What it overwrote is in no state, and may be too secret for an annotation.
    pub(crate) shared_may_be_lost: bool,
    pub(crate) is_autoscaled: bool,
    pub(crate) has_webhook: bool,

    /// The resources that may have written each object since the cluster last matched after an apply.
    writers: BTreeMap<Object, BTreeSet<Resource>>,
    /// Objects that no state can be expected to know as its own, and so to remove.
    strays: BTreeSet<Object>,
    /// Fields that someone else has written, and that may stay though the configuration lacks them.
    foreign: BTreeSet<Field>,
    /// Fields that a patch may hold which is in no state. Nothing tells such a patch from one in another state.
    abandoned: BTreeSet<Field>,

    /// Whether nothing has happened since an apply made the cluster match.
    pub(crate) is_converged: bool,
    /// Whether the last apply was killed.
    pub(crate) was_killed: bool,
    edits: usize,
}

impl Model {
    pub(crate) fn new(home: &str) -> Self {
        Self {
            home: home.to_owned(),
            ..Self::default()
        }
    }

    pub(crate) fn hcl(&self) -> Hcl<'_> {
        Hcl {
            configuration: &self.configuration,
            home: &self.home,
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.addresses.is_empty()
            && !Resource::ALL
                .into_iter()
                .any(|resource| self.configuration.has(resource))
    }

    /// Whether it is configured, and in state under the configured address.
    pub(crate) fn is_in_state(&self, resource: Resource) -> bool {
        self.configuration.has(resource)
            && self
                .addresses
                .contains(&self.configuration.address(resource))
    }

    fn has_any_instance(&self, resource: Resource) -> bool {
        self.addresses
            .iter()
            .any(|address| Resource::at(address) == Some(resource))
    }

    /// Whether state has exactly the configured arguments.
    pub(crate) fn is_settled(&self, resource: Resource) -> bool {
        self.is_in_state(resource) && self.applied.get(&resource) == Some(&self.arguments(resource))
    }

    /// Whether Terraform is sure to plan a change, whatever the provider finds.
    pub(crate) fn is_edited(&self, resource: Resource) -> bool {
        if !self.configuration.has(resource) {
            return self.has_any_instance(resource);
        }
        let differs = self
            .applied
            .get(&resource)
            .is_some_and(|applied| *applied != self.arguments(resource));
        !self.has_any_instance(resource) || (differs && !self.configuration.is_frozen(resource))
    }

    fn arguments(&self, resource: Resource) -> String {
        let mut arguments = self.hcl().arguments(resource);
        arguments.retain(|(name, _)| *name != "depends_on");
        format!("{arguments:?}")
    }

    /// The resources that have a say in the object now, or may have had since the cluster last matched.
    pub(crate) fn writers(&self, object: Object) -> BTreeSet<Resource> {
        let earlier = self.writers.get(&object).into_iter().flatten().copied();
        earlier.chain(self.configuration.writers(object)).collect()
    }

    /// The writers that are not patches.
    pub(crate) fn owners(&self, object: Object) -> impl Iterator<Item = Resource> {
        self.writers(object)
            .into_iter()
            .filter(|writer| writer.kind() != Kind::Patch)
    }

    pub(crate) fn is_surely_owned(&self, object: Object) -> bool {
        self.live.has(object) && !self.is_stray(object) && self.owners(object).count() == 1
    }

    pub(crate) fn is_stray(&self, object: Object) -> bool {
        self.strays.contains(&object)
    }

    pub(crate) fn is_foreign(&self, field: Field) -> bool {
        self.foreign.contains(&field)
    }

    pub(crate) fn is_abandoned(&self, field: Field) -> bool {
        self.abandoned.contains(&field)
    }

    /// Whether the owner is to leave the field as it finds it.
    pub(crate) fn is_left_to_others(&self, field: Field) -> bool {
        self.configuration.contents.ignored.contains(&field)
            || (field == Field::Replicas && self.is_autoscaled)
    }

    pub(crate) fn edit(&mut self, edit: Edit) {
        self.edits += 1;
        let configuration = &mut self.configuration;
        match edit {
            Edit::Set(field, choice) => _ = configuration.contents.choices.insert(field, choice),
            Edit::Add(resource, object) | Edit::Move(object, resource) => {
                _ = configuration.contents.owners.insert(object, resource);
            }
            Edit::Omit(object) => configuration.drop_object(object),
            Edit::Discard(object) => {
                let owner = configuration.contents.owners[&object];
                configuration
                    .options_mut(owner)
                    .temporary
                    .allow_delete
                    .insert(object);
                configuration.drop_object(object);
            }
            Edit::Install(component) => configuration.contents.owners.extend(
                component
                    .fixed_objects()
                    .iter()
                    .map(|object| (*object, component)),
            ),
            Edit::Patch(patch, field, choice) => drop(
                configuration
                    .contents
                    .patches
                    .insert(patch, (field, choice)),
            ),
            Edit::Remove(resource) => configuration.remove(resource),
            Edit::RemoveAll => Resource::ALL
                .into_iter()
                .for_each(|resource| configuration.remove(resource)),
            Edit::Revert => configuration.contents = self.last_contents.clone().unwrap(),
            Edit::Rename(resource) => configuration.options_mut(resource).renames += 1,
            Edit::RenameWithMoved(resource) => {
                let options = configuration.options_mut(resource);
                options.moved_from.insert(options.renames);
                options.renames += 1;
            }
            Edit::CreateBeforeDestroy(resource, on) => {
                configuration.options_mut(resource).create_before_destroy = on;
            }
            Edit::IgnoreChanges(resource, on) => {
                configuration.options_mut(resource).frozen =
                    on.then(|| configuration.contents.choices.clone());
            }
            Edit::IgnoreField(field, true) => _ = configuration.contents.ignored.insert(field),
            Edit::IgnoreField(field, false) => _ = configuration.contents.ignored.remove(&field),
            Edit::Unknown(resource, argument) => {
                configuration.options_mut(resource).temporary.unknown =
                    Some((argument, self.edits));
            }
        }
    }

    /// Takes in a new reading, and ends the excuses that it has outlived.
    pub(crate) fn observe(&mut self, live: Snapshot) {
        self.strays.retain(|object| live.has(*object));
        // A patch hands a field back to whoever had it.
        self.foreign.retain(
            |field| match (self.live.value(*field), live.value(*field)) {
                (Some(old), Some(new)) => {
                    old == new || field.is_from_a_patch(&old) || field.is_from_a_patch(&new)
                }
                _ => false,
            },
        );
        self.abandoned.retain(|field| live.has(field.object()));
        self.live = live;
    }

    pub(crate) fn note_foreign(&mut self, field: Field) {
        self.foreign.insert(field);
    }

    /// The object may lack its owner's mark or have an outdated one, and its fields may have other managers.
    pub(crate) fn note_stray(&mut self, object: Object) {
        self.strays.insert(object);
        object.fields().for_each(|field| self.note_foreign(field));
    }

    /// Whatever a patch has written to the object may have lost its patch.
    pub(crate) fn note_abandoned(&mut self, object: Object) {
        let is_patched = |field: &Field| {
            self.live
                .value(*field)
                .is_some_and(|value| field.is_from_a_patch(&value))
        };
        self.abandoned.extend(object.fields().filter(is_patched));
    }

    pub(crate) fn note_writer(&mut self, object: Object, resource: Resource) {
        self.writers.entry(object).or_default().insert(resource);
    }

    /// The user has thrown away what state knew of this resource.
    pub(crate) fn note_forgotten(&mut self, resource: Resource) {
        self.applied.remove(&resource);
        self.configuration.options_mut(resource).frozen = None;
        for object in self.written_by(resource) {
            if resource.kind() == Kind::Patch {
                self.note_abandoned(object);
            } else {
                self.note_stray(object);
            }
        }
    }

    fn written_by(&self, resource: Resource) -> Vec<Object> {
        let has_written = |object: &Object| {
            self.writers
                .get(object)
                .is_some_and(|writers| writers.contains(&resource))
        };
        self.live.objects().filter(has_written).collect()
    }

    /// A create that never reached state can be found again only through a name or an object that is still configured.
    pub(crate) fn give_up_lost_creates(&mut self) {
        for resource in Resource::ALL {
            let written = self.written_by(resource);
            let can_resume = match resource.kind() {
                Kind::Manifest => written.iter().any(|object| {
                    self.configuration.owner(*object) == Some(resource)
                        && self.is_surely_owned(*object)
                }),
                Kind::Release | Kind::Component => self.configuration.has(resource),
                Kind::Patch => false,
            };
            if !self.has_any_instance(resource) && !can_resume && !written.is_empty() {
                self.note_forgotten(resource);
            }
        }
    }

    /// Takes in what an apply has planned, before its result is judged.
    pub(crate) fn note_apply(&mut self, run: &Run) {
        for object in Object::all() {
            for writer in self.configuration.writers(object).collect::<Vec<_>>() {
                self.note_writer(object, writer);
            }
        }
        self.shared_may_be_lost |= self.was_killed
            && self
                .writers(Object::Shared)
                .into_iter()
                .any(|patch| run.changes(patch));
        for resource in Resource::ALL {
            let was_frozen = self.configuration.is_frozen(resource);
            // A create takes the written values. If it may have failed, the user gives up `ignore_changes`.
            if was_frozen && run.creates(resource) {
                self.configuration.options_mut(resource).frozen = run
                    .succeeded
                    .then(|| self.configuration.contents.choices.clone());
            }
            if run.succeeded && self.configuration.has(resource) && !was_frozen {
                self.applied.insert(resource, self.arguments(resource));
            } else if run.changes(resource) {
                self.applied.remove(&resource);
            }
        }
    }

    /// An apply has succeeded and the cluster matches, so each object has only its configured writers. The resource
    /// that left a stray may still come back for it.
    pub(crate) fn note_converged(&mut self) {
        self.strays
            .retain(|object| self.configuration.owner(*object).is_none());
        for object in Object::all().filter(|object| !self.strays.contains(object)) {
            self.writers
                .insert(object, self.configuration.writers(object).collect());
        }
        self.last_contents = Some(self.configuration.contents.clone());
    }
}
