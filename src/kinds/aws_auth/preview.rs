//! Says which entries an apply adds, changes and removes.

use anyhow::Result;
use kube_client::LiveObject;
use kube_ops::{Changes, Field};

use super::config_map::{AwsAuth, EntryChange};
use super::{AuthEntries, Entry, Principals, SUBJECT, read, reference};
use crate::lifecycle::{Context, Preview, Prior, warn};

pub(super) fn forecast<P: Principals>(
    arguments: &AuthEntries<P>,
    context: &Context,
    prior: Option<Prior<'_, AuthEntries<P>>>,
) -> Result<Changes> {
    let new = arguments.principals.entries()?;
    let old = prior.map(|prior| prior.arguments.principals.entries());
    let old = old.transpose()?.unwrap_or_default();
    let find = |entries: &[Entry], entry: &Entry| {
        entries.iter().find(|it| it.key() == entry.key()).cloned()
    };
    let written = new.iter().filter_map(|entry| match find(&old, entry) {
        None => Some((entry.clone(), EntryChange::Add)),
        Some(old) if old.grants_the_same(entry) => None,
        Some(_) => Some((entry.clone(), EntryChange::Update)),
    });
    // An entry that someone else had made stays.
    let is_ours = |entry: &Entry| prior.is_some_and(|it| it.private.keys.contains(&entry.key()));
    let removed = (old.iter())
        .filter(|entry| find(&new, entry).is_none() && is_ours(entry))
        .map(|entry| (entry.clone(), EntryChange::Remove));
    let drift = prior.map_or(&[][..], |prior| prior.drift);
    Ok(listed(context, written.chain(removed)).repairing(drift, SUBJECT))
}

pub(super) async fn preview<P: Principals>(
    arguments: &AuthEntries<P>,
    context: &Context,
    prior: Option<Prior<'_, AuthEntries<P>>>,
) -> Result<Preview> {
    let (desired, mut live) = (arguments.principals.entries()?, None);
    if context.provider().has_cluster() {
        // The same apply may yet start the cluster, or grant access to it.
        match read(&context.session()?).await {
            Ok(found) => live = found,
            Err(error) => warn(context, SUBJECT, "could not be read", &[error]),
        }
    }
    let mut map = AwsAuth::new(live.map(LiveObject::into_json))?;
    let id = prior.map_or_else(String::new, |prior| prior.outputs.id.clone());
    if let Some(prior) = prior {
        map = if context.is_imported() {
            map.taking(&id, &prior.private.keys)
        } else {
            map.remembering(&id, &prior.private.keys)
        };
    }
    let changes = listed(context, map.changes(&id, &desired));
    let conflict = map.set_entries(&id, &desired, arguments.take_ownership);
    warn(
        context,
        SUBJECT,
        "has a conflicting entry",
        conflict.err().as_slice(),
    );
    Ok(Preview {
        subject: format!(
            "{SUBJECT} ({})",
            desired.first().map_or("no entries", Entry::principal)
        ),
        predicate: "will change",
        changes,
        is_read_only: false,
    })
}

fn listed(context: &Context, entries: impl IntoIterator<Item = (Entry, EntryChange)>) -> Changes {
    let mut changes = Changes::none(context.detail());
    for (entry, change) in entries {
        let sign = match change {
            EntryChange::Add => '+',
            EntryChange::Update => '~',
            EntryChange::Remove => '-',
        };
        changes.add_field(&reference(), Field::named(sign, entry.to_string()));
    }
    changes
}
