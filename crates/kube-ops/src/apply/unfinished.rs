//! Labels the objects of a first apply that did not finish, so that the next may resume them whatever its arguments.

use futures::future::join_all;
use kube_client::{LiveObject, ObjectRef, Patch, Session, WriteOptions};
use serde_json::json;

use crate::{
    error::{Error, Result},
    set::{Action, Outcome, Owner, Rules},
};

/// Labels what a failed apply wrote, as far as that is possible.
pub async fn mark_unfinished(session: &Session, outcome: &Outcome, owner: &Owner, rules: &Rules) {
    let written = (outcome.changes.iter())
        .filter(|change| !matches!(change.action, Action::Deleted | Action::Kept));
    let writes: Vec<_> = written
        .map(|change| set_label(session, &change.object, Some("true"), owner, rules))
        .collect();
    join_all(writes).await;
}

/// Removes the label of [`Rules::unfinished_label`] again.
pub async fn mark_finished(
    session: &Session,
    outcome: &mut Outcome,
    owner: &Owner,
    rules: &Rules,
) -> Result<()> {
    let Outcome {
        applied, inventory, ..
    } = outcome;
    let mut writes = Vec::new();
    for entry in &mut inventory.entries {
        if applied
            .iter()
            .any(|applied| applied.is_marked_unfinished && applied.object == entry.object)
        {
            writes.push(async {
                let live = set_label(session, &entry.object, None, owner, rules).await?;
                // The fingerprint holds only if nobody has taken a field in the meantime.
                entry.observe_version(&live, owner);
                entry.observe(
                    &live,
                    owner,
                    rules,
                    entry.sole_version.is_some() && entry.fingerprint.is_some(),
                );
                Ok::<_, kube_client::Error>(())
            });
        }
    }
    let errors = join_all(writes).await.into_iter().filter_map(Result::err);
    Error::combine(
        errors
            .filter(|error| !error.is_not_found())
            .map(Error::from)
            .collect(),
    )
}

async fn set_label(
    session: &Session,
    object: &ObjectRef,
    value: Option<&str>,
    owner: &Owner,
    rules: &Rules,
) -> kube_client::Result<LiveObject> {
    let labels: serde_json::Map<_, _> = rules
        .unfinished_label
        .map(|label| (label.to_owned(), json!(value)))
        .into_iter()
        .collect();
    let options = WriteOptions {
        manager: Some(&owner.manager),
        ..WriteOptions::metadata_only()
    };
    session
        .patch(
            object,
            Patch::Merge(&json!({"metadata": {"labels": labels}})),
            options,
        )
        .await
}
