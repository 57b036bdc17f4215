//! Histories that once broke a promise.

use testbed::Cli::{Terraform, Tofu};
use testbed::Moment::*;

use crate::catalogue::{Field::*, Object::*, Resource::*};
use crate::configuration::Argument::*;
use crate::history::History;
use crate::step::{Change::*, Command::*, Edit::*, Mishap::*, Step, Step::*};

#[track_caller]
fn check(cli: testbed::Cli, steps: &[Step]) {
    let history = History::replay(cli, steps);
    assert!(history.broken.is_none(), "{history}");
    assert_eq!(history.steps, steps, "a step was not possible");
}

#[test]
fn an_unknown_namespace_keeps_a_releases_claim() {
    check(
        Terraform,
        &[
            User(Add(ReleaseA, Data)),
            Cli(Apply),
            User(Unknown(ReleaseA, Namespace)),
            Cli(Apply),
        ],
    );
}

#[test]
fn a_killed_update_is_undone_after_a_revert() {
    check(
        Tofu,
        &[
            User(Add(ManifestA, Web)),
            Cli(Apply),
            User(Set(Mode, 1)),
            Cli(ApplyWith(KillAll, After, 1)),
            User(Revert),
            Cli(Apply),
        ],
    );
}

#[test]
fn a_password_applied_as_string_data_is_drift() {
    check(
        Tofu,
        &[
            User(Add(ManifestA, Login)),
            Cli(Apply),
            Other(KubectlApply(Password, 1)),
            Cli(Apply),
        ],
    );
}

#[test]
fn a_preview_names_a_field_that_is_no_longer_ignored() {
    check(
        Tofu,
        &[
            User(Add(ManifestA, Web)),
            User(Add(ReleaseA, Settings)),
            User(IgnoreField(Replicas, true)),
            User(IgnoreField(Word, true)),
            Cli(Apply),
            Other(KubectlEdit(Replicas, 2)),
            Other(KubectlEdit(Word, 2)),
            User(IgnoreField(Replicas, false)),
            User(IgnoreField(Word, false)),
            Cli(Apply),
        ],
    );
}

#[test]
fn a_preview_names_what_a_killed_uninstall_has_deleted() {
    check(
        Terraform,
        &[
            User(Add(ReleaseA, Settings)),
            Cli(Apply),
            User(Remove(ReleaseA)),
            Cli(ApplyWith(KillProvider, After, 2)),
            User(Revert),
            Cli(Apply),
        ],
    );
}

#[test]
fn a_second_killed_update_does_not_hide_what_the_first_added() {
    check(
        Tofu,
        &[
            User(Add(ManifestA, Settings)),
            Cli(Apply),
            User(Add(ManifestA, Login)),
            Cli(ApplyWith(KillAll, After, 2)),
            User(Add(ManifestA, Gear)),
            Cli(ApplyWith(KillAll, After, 1)),
            User(Revert),
            Cli(Apply),
        ],
    );
}

#[test]
fn a_patch_that_is_killed_while_it_hands_a_field_back_finishes_later() {
    for leaving in [Patch(PatchA, Mode, 3), Remove(PatchA)] {
        check(
            Terraform,
            &[
                User(Add(ManifestA, Web)),
                Cli(Apply),
                User(Patch(PatchA, Image, 3)),
                Cli(Apply),
                User(leaving),
                Cli(ApplyWith(KillProvider, After, 1)),
                User(RemoveAll),
                Cli(Apply),
            ],
        );
    }
}

#[test]
fn a_release_leaves_what_a_rollback_took_from_a_manifest() {
    check(
        Tofu,
        &[
            User(Add(ReleaseA, Web)),
            User(Add(ReleaseA, Settings)),
            Cli(Apply),
            User(Move(Web, ManifestA)),
            Cli(Apply),
            Other(HelmRollback(ReleaseA)),
            Cli(Apply),
        ],
    );
}

#[test]
fn what_a_killed_update_added_is_found_when_the_note_of_it_is_lost() {
    for (cli, kill) in [(Tofu, KillAll), (Terraform, KillProvider)] {
        for loss in [
            &[Other(KubectlReplace(Mode, 2))][..],
            &[Other(KubectlDelete(Web))],
            &[Other(KubectlDelete(Web)), Other(Restore(Web))],
        ] {
            let killed = [
                User(Add(ManifestA, Web)),
                Cli(Apply),
                Other(Backup),
                User(Add(ManifestA, Settings)),
                Cli(ApplyWith(kill, After, 3)),
            ];
            check(cli, &[&killed, loss, &[User(Revert), Cli(Apply)]].concat());
        }
    }
}
