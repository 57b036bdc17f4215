//! Finds the objects that an apply created although nothing remembers them.
//!
//! A killed update saves no state, and its configuration may be put back. So before an update adds objects, it notes
//! their kinds and namespaces on an object that state knows. A refresh that meets a note which is new to it looks there.

use std::collections::BTreeSet;

use kube_client::{Form, LiveObject, ObjectRef, Patch, Query, Result, Session, WriteOptions};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    digest::digest,
    set::{Entry, JOURNAL, JOURNAL_MANAGER, Owner, Ownership},
};

#[derive(Default, Serialize, Deserialize)]
struct Note {
    /// This makes each note differ from the one before.
    after: String,
    adding: BTreeSet<Place>,
}

/// An API version, a kind and a namespace.
type Place = (String, String, Option<String>);

fn place_of(object: &ObjectRef) -> Place {
    (
        object.api_version.clone(),
        object.kind.clone(),
        object.namespace.clone(),
    )
}

/// Notes on the object of `bearer` that `added` are about to be created, and returns that object.
pub(crate) async fn note_additions(
    session: &Session,
    bearer: &Entry,
    added: &[&ObjectRef],
) -> Result<LiveObject> {
    let note = Note {
        after: format!(
            "{:.8}",
            digest(&json!([
                bearer.journal,
                bearer.fingerprint,
                jiff::Timestamp::now()
            ]))
        ),
        adding: added.iter().copied().map(place_of).collect(),
    };
    let patch =
        json!({"metadata": {"uid": bearer.uid, "annotations": {JOURNAL: json!(note).to_string()}}});
    let options = WriteOptions {
        manager: Some(JOURNAL_MANAGER),
        form: Form::Whole,
        ..WriteOptions::default()
    };
    session
        .patch(&bearer.object, Patch::Merge(&patch), options)
        .await
}

/// Selects what the note on `live` says was about to be added.
pub(super) fn noted_on(live: &LiveObject) -> Vec<Query> {
    let note: Note =
        serde_json::from_str(live.annotation(JOURNAL).unwrap_or_default()).unwrap_or_default();
    let queries = note.adding.iter().map(|(api_version, kind, namespace)| {
        Query::new(api_version, kind)
            .namespace(namespace.as_deref().unwrap_or_default())
            .metadata_only()
    });
    queries.collect()
}

/// Whether the object of `entry` could bear a note, and is gone, has lost our mark or is not known by its UID.
pub(super) fn may_be_lost(entry: &Entry, live: Option<&LiveObject>, owner: &Owner) -> bool {
    // An imported object has no mark until its first apply.
    let is_intact = |live: &LiveObject| {
        owner.is_imported
            || entry.uid.as_deref() == Some(live.uid()) && owner.ownership(live) == Ownership::Ours
    };
    !entry.expires && !entry.is_unconfirmed && !live.is_some_and(is_intact)
}
