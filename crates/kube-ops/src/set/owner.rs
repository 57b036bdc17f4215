//! Tells whose an object is.

use std::collections::BTreeMap;

use kube_client::{LiveObject, group_of};

use crate::{
    field_path::FieldPath,
    managed_fields::{Holders, Manager},
    object::Object,
};

/// This annotation says that an object's owner has let go of it, so that any set may take it up.
pub const RELEASED: &str = "windlass.dev/released";
/// In this annotation an update notes where it is about to add objects.
pub(crate) const JOURNAL: &str = "windlass.dev/adding";
/// The note has a manager of its own, so that the next apply does not remove it.
pub(crate) const JOURNAL_MANAGER: &str = "windlass-journal";

/// Who applies a set, and how its objects are recognised.
#[derive(Clone, Debug, Default)]
pub struct Owner {
    /// The field manager.
    pub manager: String,
    /// These are put on every object.
    pub labels: BTreeMap<String, String>,
    /// These are put on every object. An object that has them all is ours.
    pub annotations: BTreeMap<String, String>,
    /// Earlier field managers, whose fields become ours. A final `*` stands for any ending.
    pub predecessors: Vec<String>,
    /// An annotation and its value that keep an object from being deleted.
    pub keep: Option<(String, String)>,
    /// The marks of all the owners that we know of, our own included.
    pub known_marks: Vec<Mark>,
    /// Whether the set was imported and not yet applied. Its objects may then have the mark of an earlier owner.
    pub is_imported: bool,
}

/// The annotations by which one kind of owner claims an object.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub annotations: &'static [&'static str],
    /// Whether the mark is a random token. Only Windlass writes one, so it counts for more than a name.
    pub is_token: bool,
    /// Names the owner of an object that has the mark, as in "the Helm release shop/web".
    pub describe: fn(&LiveObject) -> String,
}

/// What a live object's marks say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ownership {
    Ours,
    Unmarked,
    Released,
    Foreign,
}

impl Owner {
    /// An owner that leaves no mark, and so applies over whatever exists.
    pub fn unmarked(manager: &str) -> Self {
        Self {
            manager: manager.to_owned(),
            ..Self::default()
        }
    }

    pub(crate) fn ownership(&self, live: &LiveObject) -> Ownership {
        let is_inherited = |key: &str| self.is_imported && self.annotations.contains_key(key);
        if self
            .annotations
            .iter()
            .all(|(key, value)| live.annotation(key) == Some(value))
        {
            Ownership::Ours
        } else if !self.foreign_annotations(live).all(is_inherited) {
            Ownership::Foreign
        } else if live.annotation(RELEASED).is_some() && !self.is_imported {
            Ownership::Released
        } else {
            Ownership::Unmarked
        }
    }

    /// Whether `live` has a token of another kind of owner. `helm rollback` marks such an object without asking whose it is.
    pub(crate) fn meets_other_token(&self, live: &LiveObject) -> bool {
        let tokens = self.known_marks.iter().filter(|mark| mark.is_token);
        let mut keys = tokens.flat_map(|mark| mark.annotations);
        keys.any(|key| !self.annotations.contains_key(*key) && live.annotation(key).is_some())
    }

    /// Our annotations with the values that `live` has for them, which name an owner of our own kind.
    pub(crate) fn peer_of(&self, live: &LiveObject) -> Option<BTreeMap<String, String>> {
        self.annotations
            .keys()
            .map(|key| Some((key.clone(), live.annotation(key)?.to_owned())))
            .collect()
    }

    fn foreign_annotations(&self, live: &LiveObject) -> impl Iterator<Item = &'static str> {
        let keys = self
            .known_marks
            .iter()
            .flat_map(|mark| mark.annotations)
            .copied();
        keys.filter(|key| {
            live.annotation(key)
                .is_some_and(|found| self.annotations.get(*key).is_none_or(|ours| ours != found))
        })
    }

    /// Whether a manager's fields are ours, or will be once the managers are merged.
    pub(crate) fn includes(&self, manager: &Manager) -> bool {
        manager.subresource.is_none()
            && (manager.name == self.manager
                || self.predecessors.iter().any(|name| manager.is_named(name)))
    }

    pub(crate) fn holders<'a>(&self, live: &'a LiveObject) -> Holders<'a> {
        Holders::of(live, |manager| self.includes(manager))
    }

    /// This owner, with whoever declared `live` before among its predecessors.
    pub(crate) fn as_writer_of(&self, live: &LiveObject) -> Self {
        let is_ours = self.ownership(live) == Ownership::Ours;
        let has_applied = Manager::applier(live, &self.manager).is_some();
        let is_author = |manager: &Manager| {
            if is_ours {
                // A program that embeds Helm, such as Flux, writes Helm's marks under a name of its own.
                !has_applied
                    && !manager.is_named("kubectl*")
                    && self
                        .annotations
                        .keys()
                        .any(|key| has_written(manager, key, live))
            } else {
                let mut marks = self.foreign_annotations(live).chain([RELEASED]);
                manager.name == "kubectl-client-side-apply"
                    || marks.any(|key| has_written(manager, key, live))
            }
        };
        let mut writer = self.clone();
        writer.predecessors.extend(
            Manager::all(live)
                .filter(is_author)
                .map(|manager| manager.name.to_owned()),
        );
        writer
    }

    /// Whether our own field manager put our mark on `live`, and has not let go of it.
    ///
    /// A mark alone proves less. People and controllers copy it, and some APIs show another group's objects as
    /// their own, such as a Project for each Namespace.
    pub(crate) fn has_marked(&self, live: &LiveObject) -> bool {
        let is_marker = |manager: Manager| {
            let api_version = manager.entry.api_version.as_deref().unwrap_or_default();
            self.includes(&manager)
                && group_of(api_version) == live.reference().group()
                && self
                    .annotations
                    .keys()
                    .all(|key| has_written(&manager, key, live))
        };
        self.ownership(live) == Ownership::Ours
            && live.annotation(RELEASED).is_none()
            && Manager::all(live).any(is_marker)
    }

    pub(crate) fn keeps(&self, live: &LiveObject) -> bool {
        self.has_keep_mark(|key| live.annotation(key))
    }

    pub(crate) fn keeps_declared(&self, object: &Object) -> bool {
        self.has_keep_mark(|key| object.annotation(key))
    }

    fn has_keep_mark<'a>(&self, annotation: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.keep.as_ref().is_some_and(|(key, value)| {
            annotation(key).is_some_and(|found| found.trim().eq_ignore_ascii_case(value))
        })
    }

    /// Names the owner of an object that is not ours.
    pub(crate) fn describe_other(&self, live: &LiveObject) -> String {
        let is_present = |mark: &&Mark| {
            mark.annotations
                .iter()
                .any(|key| live.annotation(key).is_some())
        };
        if let Some(mark) = self.known_marks.iter().find(is_present) {
            (mark.describe)(live)
        } else if let Some(parent) = live.owner_references().first() {
            format!("{} {}", parent.kind, parent.name)
        } else if let Some(manager) =
            Manager::all(live).find(|manager| manager.subresource.is_none())
        {
            format!("the field manager {:?}", manager.name)
        } else {
            "someone else".to_owned()
        }
    }
}

fn has_written(manager: &Manager, annotation: &str, live: &LiveObject) -> bool {
    let path = FieldPath::of_fields(&["metadata", "annotations", annotation]);
    live.annotation(annotation).is_some() && manager.fields.owns(&path, live)
}
