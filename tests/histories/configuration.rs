//! What the user has written.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::catalogue::{Choice, Field, Object, Resource};

#[derive(Clone, Default)]
pub(crate) struct Configuration {
    pub(crate) contents: Contents,
    options: [Options; Resource::ALL.len()],
}

/// The part of a configuration that says what the cluster should hold.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Contents {
    pub(crate) owners: BTreeMap<Object, Resource>,
    pub(crate) choices: BTreeMap<Field, Choice>,
    pub(crate) patches: BTreeMap<Resource, (Field, Choice)>,
    pub(crate) ignored: BTreeSet<Field>,
}

/// The rest of one resource's block.
#[derive(Clone, Default)]
pub(crate) struct Options {
    /// The number at the end of its address.
    pub(crate) renames: usize,
    /// Each of these numbers has a `moved` block to the next.
    pub(crate) moved_from: BTreeSet<usize>,
    pub(crate) create_before_destroy: bool,
    /// Under `ignore_changes`, the choices that are in state and so count in place of the written ones.
    pub(crate) frozen: Option<BTreeMap<Field, Choice>>,
    pub(crate) temporary: Temporary,
}

/// What the user takes out again once an apply has succeeded.
#[derive(Clone, Default)]
pub(crate) struct Temporary {
    /// The argument, and a number that makes its source change.
    pub(crate) unknown: Option<(Argument, usize)>,
    pub(crate) import_id: Option<String>,
    /// Arguments that are set to `true`.
    pub(crate) switches: BTreeSet<&'static str>,
    pub(crate) allow_delete: BTreeSet<Object>,
    pub(crate) allow_recreate: BTreeSet<Object>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    /// The namespace, of which a real change would replace most resources.
    Namespace,
    /// The argument that gives the objects or their values.
    Content,
}

impl Configuration {
    pub(crate) fn options(&self, resource: Resource) -> &Options {
        &self.options[resource as usize]
    }

    pub(crate) fn options_mut(&mut self, resource: Resource) -> &mut Options {
        &mut self.options[resource as usize]
    }

    pub(crate) fn address(&self, resource: Resource) -> String {
        format!("{}{}", resource.stem(), self.options(resource).renames)
    }

    pub(crate) fn has(&self, resource: Resource) -> bool {
        self.contents.patches.contains_key(&resource) || self.objects_of(resource).next().is_some()
    }

    pub(crate) fn owner(&self, object: Object) -> Option<Resource> {
        self.contents.owners.get(&object).copied()
    }

    pub(crate) fn objects_of(&self, resource: Resource) -> impl Iterator<Item = Object> {
        Object::all().filter(move |object| self.owner(*object) == Some(resource))
    }

    /// The object's owner, and the patches of its fields.
    pub(crate) fn writers(&self, object: Object) -> impl Iterator<Item = Resource> {
        let patches = self
            .contents
            .patches
            .iter()
            .filter(move |(_, (field, _))| field.object() == object);
        patches.map(|(patch, _)| *patch).chain(self.owner(object))
    }

    pub(crate) fn is_frozen(&self, resource: Resource) -> bool {
        self.options(resource).frozen.is_some()
    }

    /// The value in the owner's block.
    pub(crate) fn written(&self, field: Field) -> Value {
        chosen(&self.contents.choices, field)
    }

    /// The value that Terraform plans for the owner.
    pub(crate) fn planned(&self, field: Field) -> Value {
        let frozen = self
            .owner(field.object())
            .and_then(|owner| self.options(owner).frozen.as_ref());
        chosen(frozen.unwrap_or(&self.contents.choices), field)
    }

    pub(crate) fn patched(&self, field: Field) -> Option<Value> {
        let (_, choice) = self
            .contents
            .patches
            .values()
            .find(|(patched, _)| *patched == field)?;
        Some(field.value(*choice))
    }

    /// Takes an object out, along with the patches that would wait for it in vain.
    pub(crate) fn drop_object(&mut self, object: Object) {
        self.contents.owners.remove(&object);
        self.contents
            .patches
            .retain(|_, (field, _)| field.object() != object);
    }

    pub(crate) fn remove(&mut self, resource: Resource) {
        for object in self.objects_of(resource).collect::<Vec<_>>() {
            self.drop_object(object);
        }
        self.contents.patches.remove(&resource);
        self.options_mut(resource).frozen = None;
    }

    pub(crate) fn clear_temporary(&mut self) {
        for options in &mut self.options {
            options.temporary = Temporary::default();
        }
    }
}

pub(crate) fn chosen(choices: &BTreeMap<Field, Choice>, field: Field) -> Value {
    field.value(choices.get(&field).copied().unwrap_or_default())
}
