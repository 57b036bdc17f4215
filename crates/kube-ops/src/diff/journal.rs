//! Finds the objects that an apply created although nothing remembers them.
//!
//! A killed update saves no state, and its configuration may be put back. So before an update adds objects, it notes
//! their kinds and namespaces on an object that state knows. A refresh that meets a note which is new to it looks there.

use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

use futures::future::join_all;
use kube_client::{
    Form, LiveObject, ObjectKey, ObjectRef, Patch, Query, Result, Session, WriteOptions,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    digest::digest,
    set::{Entry, JOURNAL, JOURNAL_MANAGER},
};

#[derive(Default, Serialize, Deserialize)]
struct Note {
    /// This makes each note differ from the one before.
    after: String,
    adding: BTreeSet<Place>,
}

/// An API version, a kind and a namespace.
type Place = (String, String, Option<String>);

pub(super) fn place_of(object: &ObjectRef) -> Place {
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
    queries(&note.adding)
}

pub(super) fn queries(places: &BTreeSet<Place>) -> Vec<Query> {
    let queries = places.iter().map(|(api_version, kind, namespace)| {
        Query::new(api_version, kind).namespace(namespace.as_deref().unwrap_or_default())
    });
    queries.collect()
}

/// The objects that `queries` select and `is_marked` accepts, beside the `known` ones. What may not be listed is left out.
pub(crate) async fn find_strays(
    session: &Session,
    queries: Vec<Query>,
    mut known: HashSet<ObjectKey>,
    is_marked: impl Fn(&LiveObject) -> bool,
) -> Result<Vec<LiveObject>> {
    let (hasty, queries) = (
        session.with_timeout(Duration::ZERO),
        queries
            .into_iter()
            .map(Query::metadata_only)
            .collect::<Vec<_>>(),
    );
    let lists: Vec<_> = queries.iter().map(|query| hasty.list(query)).collect();
    let mut strays = Vec::new();
    for listed in join_all(lists).await {
        match listed {
            Ok(objects) => strays.extend(objects),
            Err(error) if error.is_cancelled() => return Err(error),
            Err(error) => tracing::debug!(%error, "a kind was not searched for left-over objects"),
        }
    }
    // Controllers copy annotations to the objects that they make, as a Deployment does to its ReplicaSets.
    let is_controlled = |live: &LiveObject| {
        live.owner_references()
            .iter()
            .any(|owner| owner.controller == Some(true))
    };
    strays.retain(|live| {
        is_marked(live)
            && !is_controlled(live)
            && !live.is_terminating()
            && known.insert(live.reference().key())
    });
    Ok(strays)
}
