//! Describes what a new revision changes.

use kube_ops::{Detail, Object, ObjectIndex, Preview, listing};

use super::dry_run::Findings;
use crate::action::Rollout;
use crate::context::Context;
use crate::hooks;
use crate::render::Draft;
use crate::spec::Options;
use crate::storage::{History, Revision};

pub(super) fn of_install(draft: &Draft, options: &Options) -> Option<String> {
    let (record, nothing) = (&draft.record, ObjectIndex::default());
    let (new, rules) = (
        draft.manifest.index(&record.namespace),
        options.rules(record.has_write_only()),
    );
    let changes = Preview::between(&nothing, &new, options.preview, &rules);
    let heading = format!("Installs {}.", record.chart_title());
    join_sections(options, &[heading, changes.to_string()])
}

/// Returns the preview, and the repairs that it does not list.
pub(super) fn of_rollout(
    cx: &Context<'_>,
    heading: String,
    history: &History,
    mut rollout: Rollout,
    dry_run: &Findings,
) -> (Option<String>, Vec<String>) {
    let had_write_only = cx.last_applied.has_write_only();
    // The values of a revision that we did not make may be anything, including passwords.
    let is_public = |old: &Revision| cx.last_applied.is_stored_in(&old.meta) && !had_write_only;
    let detail = match cx.options.preview {
        Detail::Full if !history.active.iter().all(is_public) => Detail::Fields,
        detail => detail,
    };
    rollout.rules.confidential |=
        had_write_only || history.active.iter().any(|old| old.record.has_write_only());
    let new = rollout.set.index();
    let old = history.baseline(&new, cx.namespace());
    let changes =
        Preview::between(&old, &new, detail, &rollout.rules).with_dry_run(&dry_run.objects);

    let mut hook_lines = Vec::new();
    for event in rollout
        .hook_events()
        .into_iter()
        .chain(rollout.test_event())
    {
        for hook in hooks::of_event(cx, &rollout.record.hooks, event) {
            hook_lines.push(format!("{event}: {} {}", hook.kind, hook.name));
        }
    }
    let crds: Vec<_> = dry_run.crds.iter().map(Object::reference).collect();
    let sections = [
        heading,
        list_section("First, from crds/:", &crds),
        changes.to_string(),
        list_section("Hooks:", &hook_lines),
    ];
    (
        join_sections(cx.options, &sections),
        changes.unlisted(&dry_run.objects),
    )
}

fn list_section(title: &str, items: &[impl std::fmt::Display]) -> String {
    match items {
        [] => String::new(),
        items => format!("{title}\n{}", listing(items)),
    }
}

fn join_sections(options: &Options, sections: &[String]) -> Option<String> {
    let mut sections: Vec<_> = sections.iter().map(|text| text.trim_end()).collect();
    sections.retain(|text| !text.is_empty());
    (options.preview != Detail::Off).then(|| sections.join("\n\n"))
}
