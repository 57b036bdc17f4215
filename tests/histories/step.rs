//! The things that happen in a history.

use testbed::Moment;

use crate::catalogue::{Choice, Field, Object, Resource};
use crate::configuration::Argument;

/// Its `Debug` form is the Rust that makes it, so a failing history can be pasted into `regressions.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// The user changes the configuration.
    User(Edit),
    /// Someone changes the cluster without Terraform.
    Other(Change),
    /// The user runs the CLI.
    Cli(Command),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    Set(Field, Choice),
    Add(Resource, Object),
    /// Takes an object out of its resource, which goes too if that was its last.
    Omit(Object),
    /// Like `Omit`, and lists the object in `allow_delete`.
    Discard(Object),
    Move(Object, Resource),
    /// Adds a component.
    Install(Resource),
    /// Adds a patch, or changes its field or value.
    Patch(Resource, Field, Choice),
    Remove(Resource),
    RemoveAll,
    /// Puts back the contents of the last configuration that was applied in full.
    Revert,
    Rename(Resource),
    RenameWithMoved(Resource),
    CreateBeforeDestroy(Resource, bool),
    IgnoreChanges(Resource, bool),
    IgnoreField(Field, bool),
    /// Makes an argument unknown in the next plan. It turns out to be what it would have been.
    Unknown(Resource, Argument),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    KubectlEdit(Field, Choice),
    /// A forced server-side apply of the whole object, with one field changed.
    KubectlApply(Field, Choice),
    /// Replaces the whole object, with one field changed. That wipes its annotations.
    KubectlReplace(Field, Choice),
    KubectlDelete(Object),
    /// Saves every object.
    Backup,
    /// Deletes the object and creates it from the backup, with its managed fields, as Velero does.
    Restore(Object),
    /// Like `Restore`, but the object keeps its UID, as when etcd is restored.
    Rewind(Object),
    Autoscaler(bool),
    /// The autoscaler sets the replicas.
    Scale(Choice),
    /// Turns a mutating webhook on or off, which rewrites images.
    Webhook(bool),
    /// Upgrades the release that holds the field.
    HelmUpgrade(Field, Choice),
    HelmRollback(Resource),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Plan,
    /// Applies, and follows the errors' advice until the cluster matches.
    Apply,
    /// Like `Apply`, with `-replace` on the first run.
    Replace(Resource),
    /// Like `Apply`, with a mishap at this write of the first run. After a kill, nothing more is run.
    ApplyWith(Mishap, Moment, usize),
    SavePlan,
    ApplySavedPlan,
    /// `state rm`.
    Forget(Resource),
    /// `state rm`, and an apply with an `import` block.
    Import(Resource),
    /// Like `Import`, and then a copy of the earlier state destroys the resource.
    ImportFromSecondState(Resource),
    /// An empty second state applies the same resource.
    CreateInSecondState(Resource),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mishap {
    CutConnection,
    KillProvider,
    /// The CLI dies too, and may not have saved what had finished.
    KillAll,
}
