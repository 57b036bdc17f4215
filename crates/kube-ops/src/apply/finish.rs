//! The last step of an apply, after its wait.
//!
//! A first apply labels its objects as unfinished, so that another may resume them if it fails or is killed. Removing
//! those labels is its very last write, and shows that no other first apply has taken one of them meanwhile.

use std::{collections::HashMap, time::Duration};

use futures::future::join_all;
use kube_client::{LiveObject, ObjectRef, Patch, Session, WriteOptions};
use serde_json::{Value, json};

use crate::{
    diff::Expected,
    error::{Error, Result},
    set::{
        Applied, Entry, ObjectSet, Outcome, Owner, Ownership, Rules, apply_body, has_generation,
    },
};

/// Ctrl-C has to end the run within two seconds.
const LAST_WRITES: Duration = Duration::from_millis(1200);

/// Removes the labels of a first apply, and remembers the objects as their controllers have left them.
pub async fn finish(
    session: &Session,
    outcome: &mut Outcome,
    set: &ObjectSet,
    rules: &Rules,
) -> Result<()> {
    let (declared, owner) = (set.index(), &set.owner);
    let applied: HashMap<_, _> = outcome
        .applied
        .iter()
        .map(|applied| (applied.object.key(), applied))
        .collect();
    let mut steps = Vec::new();
    for entry in &mut outcome.inventory.entries {
        if let Some((applied, object)) = applied
            .get(&entry.object.key())
            .zip(declared.get(&entry.object))
        {
            steps.push(async move {
                if let Some(live) = finish_one(session, entry, applied, owner, rules).await? {
                    // Where fields were left to others this finds mismatches, and the next refresh compares again.
                    Expected::exactly(&apply_body(object, &entry.object, owner))
                        .check(entry, &live, owner, rules);
                }
                Ok(())
            });
        }
    }
    let result = Error::combine(
        join_all(steps)
            .await
            .into_iter()
            .filter_map(Result::err)
            .collect(),
    );
    if result.is_err() {
        mark_unfinished(session, outcome, owner, rules).await;
    }
    result
}

/// Puts the labels back, as far as it can, for a first apply that fails after its [`finish`].
pub async fn mark_unfinished(session: &Session, outcome: &Outcome, owner: &Owner, rules: &Rules) {
    let session = session.detached(LAST_WRITES);
    let labelled = outcome
        .applied
        .iter()
        .filter(|applied| applied.is_marked_unfinished);
    let writes: Vec<_> = labelled
        .map(|applied| restore_label(&session, &applied.object, owner, rules))
        .collect();
    join_all(writes).await;
}

/// Returns the object if there was a reason to see it again.
async fn finish_one(
    session: &Session,
    entry: &Entry,
    applied: &Applied,
    owner: &Owner,
    rules: &Rules,
) -> Result<Option<LiveObject>> {
    let object = &entry.object;
    if !applied.is_marked_unfinished {
        // A claim that has bound has a new resource version. Reading it now spares every later plan a second wave.
        let has_moved_on = applied.was_sent && !applied.is_settled && !has_generation(object);
        return Ok(if has_moved_on {
            session.get(object).await.ok().flatten()
        } else {
            None
        });
    }
    let pointer = |map: &str, key: &str| {
        format!(
            "/metadata/{map}/{}",
            key.replace('~', "~0").replace('/', "~1")
        )
    };
    let tests = (owner.annotations.iter()).map(
        |(key, value)| json!({"op": "test", "path": pointer("annotations", key), "value": value}),
    );
    let removal = rules
        .unfinished_label
        .map(|label| json!({"op": "remove", "path": pointer("labels", label)}));
    let patch: Value = tests.chain(removal).collect();
    let refusal = match session
        .patch(object, Patch::Json(&patch), options(owner))
        .await
    {
        Err(error) if error.is_invalid() || error.is_not_found() => error,
        live => return Ok(Some(live?)),
    };
    match session.get(object).await? {
        Some(live) if owner.ownership(&live) != Ownership::Ours => Err(Error::NotOurs {
            object: object.clone().into(),
            owner: owner.describe_other(&live),
        }),
        Some(live)
            if rules
                .unfinished_label
                .is_some_and(|label| live.label(label).is_some()) =>
        {
            Err(refusal.into())
        }
        // The request was repeated after its answer was lost, or the object is a Job that has expired.
        live => Ok(live),
    }
}

async fn restore_label(
    session: &Session,
    object: &ObjectRef,
    owner: &Owner,
    rules: &Rules,
) -> Option<LiveObject> {
    let label = rules.unfinished_label?;
    let live =
        session.get_metadata(object).await.ok()?.filter(|live| {
            owner.ownership(live) == Ownership::Ours && live.label(label).is_none()
        })?;
    let patch = json!({"metadata": {"resourceVersion": live.resource_version(), "labels": {label: "true"}}});
    session
        .patch(object, Patch::Merge(&patch), options(owner))
        .await
        .ok()
}

fn options(owner: &Owner) -> WriteOptions<'_> {
    WriteOptions {
        manager: Some(&owner.manager),
        ..WriteOptions::default()
    }
}
