//! Lists what a new revision does beside changing its objects: the files of `crds/`, and the hooks.

use std::collections::BTreeMap;

use helm_chart::HookEvent;
use kube_client::ObjectRef;
use kube_ops::{Changes, Detail, Fate, ObjectIndex};

use crate::hooks;
use crate::spec::Options;
use crate::state::{LastApplied, UpgradeReason};
use crate::storage::{Revision, StoredHook};

/// The values of a revision that we did not make may be anything, including passwords.
pub(super) fn detail_after(old: &[Revision], last_applied: &LastApplied, wanted: Detail) -> Detail {
    let is_ours = |old: &Revision| last_applied.is_stored_in(&old.meta);
    match wanted {
        Detail::Full if !old.iter().all(is_ours) => Detail::Fields,
        detail => detail,
    }
}

pub(super) fn install(chart: &str) -> Fate {
    Fate::Whole(format!("install ({chart})"))
}

pub(super) fn upgrade(revision: u32, reason: &UpgradeReason) -> Fate {
    Fate::Whole(format!("upgrade (to revision {revision}, since {reason})"))
}

pub(super) fn keep() -> Fate {
    Fate::Whole("keep (its chart and values match already, so it gets no new revision)".to_owned())
}

/// A CRD that `crds/` has no longer is never deleted.
pub(super) fn add_crds(
    changes: &mut Changes,
    written: impl IntoIterator<Item = ObjectRef>,
    declared: [&ObjectIndex; 2],
    last_applied: &LastApplied,
) {
    for crd in written {
        let fate = "apply (first, from crds/, unless the cluster has it or a newer one)";
        changes.set(&crd, Fate::Other(fate.to_owned()));
    }
    let before = last_applied.render_inputs().map(|seen| &seen.crds);
    for (crd, _) in before.into_iter().flatten() {
        if !declared.iter().any(|objects| objects.contains(crd)) {
            changes.set(crd, Fate::Keep);
        }
    }
}

pub(super) fn with_hooks(
    changes: Changes,
    hooks: &[StoredHook],
    is_upgrade: bool,
    options: &Options,
) -> Changes {
    let events = if is_upgrade {
        [HookEvent::PreUpgrade, HookEvent::PostUpgrade]
    } else {
        [HookEvent::PreInstall, HookEvent::PostInstall]
    };
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for event in events.into_iter().chain([HookEvent::Test]) {
        for hook in hooks::of_event(options, hooks, event) {
            let title = format!("Hook {} {}", hook.kind, hook.name);
            runs.entry(title).or_default().push(event.to_string());
        }
    }
    runs.into_iter().fold(changes, |changes, (title, events)| {
        changes.with_entry(title, Fate::Other(format!("run ({})", events.join(", "))))
    })
}
