//! Searches the cluster for objects that have an owner's mark and are in no inventory.

use std::collections::HashSet;

use futures::future::try_join_all;
use kube_client::{Freshness, LiveObject, ObjectKey, ObjectRef, Query, Result, Session, group_of};

use crate::{
    managed_fields::Manager,
    set::{Entry, Inventory, ObjectSet, Ownership},
};

/// Finds the objects of a set of which neither the inventory nor the objects are known. This lists every kind.
pub async fn find_marked(session: &Session, set: &ObjectSet) -> crate::Result<Inventory> {
    let queries = every_kind(session, HashSet::from([set.namespace.as_str()])).await?;
    let is_ours = |live: &LiveObject| set.owner.ownership(live) == Ownership::Ours;
    let found = find_strays(session, queries, HashSet::new(), is_ours).await?;
    let entries = found.iter().map(Entry::left_over).collect();
    Ok(Inventory {
        manager: None,
        entries,
    })
}

/// Finds the objects that the owner of `set` wrote outside any namespace, or in one that the set uses, beside the `known` ones.
///
/// Many sets may need this in one plan, as after a namespace was deleted, so they share the lists.
pub(super) async fn find_nearby(
    session: &Session,
    set: &ObjectSet,
    known: &[&ObjectRef],
) -> Result<Vec<LiveObject>> {
    let used = known
        .iter()
        .filter_map(|object| object.namespace.as_deref());
    let namespaces: HashSet<_> = used.chain([set.namespace.as_str()]).collect();
    let queries = of_served_kinds(session, &namespaces, Freshness::Cached).await?;
    let lists: Vec<_> = queries
        .iter()
        .map(|query| session.cache().list(query))
        .collect();
    let listed = try_join_all(lists).await?.concat();
    // A mark proves too little here. People and controllers copy it to objects of their own, and some APIs show
    // another group's objects, as OpenShift shows each Namespace as a Project.
    let is_written_by_owner = |live: &LiveObject| {
        set.owner.ownership(live) == Ownership::Ours
            && Manager::all(live).any(|manager| {
                let api_version = manager.entry.api_version.as_deref().unwrap_or_default();
                set.owner.includes(&manager) && group_of(api_version) == live.reference().group()
            })
    };
    let known = known.iter().map(|object| object.key()).collect();
    Ok(strays_among(listed, known, is_written_by_owner))
}

/// A query for each kind in the whole cluster, or in each of `namespaces` if our rights are confined to namespaces.
pub(crate) async fn every_kind(
    session: &Session,
    mut namespaces: HashSet<&str>,
) -> Result<Vec<Query>> {
    if session.identity().await?.is_some() {
        namespaces = HashSet::from([""]);
    }
    of_served_kinds(session, &namespaces, Freshness::Current).await
}

async fn of_served_kinds(
    session: &Session,
    namespaces: &HashSet<&str>,
    freshness: Freshness,
) -> Result<Vec<Query>> {
    let served = session.discovery().api_versions(freshness).await?;
    let mut seen = HashSet::new();
    let kinds = served
        .iter()
        .filter_map(|name| name.rsplit_once('/'))
        .filter(|(_, kind)| kind.starts_with(char::is_uppercase))
        .filter(|(api_version, kind)| seen.insert((group_of(api_version), *kind)));
    let queries = kinds.flat_map(|(api_version, kind)| {
        namespaces.iter().map(move |namespace| {
            Query::new(api_version, kind)
                .namespace(namespace)
                .metadata_only()
        })
    });
    Ok(queries.collect())
}

/// The objects that `queries` select and `is_marked` accepts, beside the `known` ones. What may not be listed is left out.
pub(crate) async fn find_strays(
    session: &Session,
    queries: Vec<Query>,
    known: HashSet<ObjectKey>,
    is_marked: impl Fn(&LiveObject) -> bool,
) -> Result<Vec<LiveObject>> {
    let queries: Vec<_> = queries.into_iter().map(Query::metadata_only).collect();
    let lists: Vec<_> = queries
        .iter()
        .map(|query| session.list_if_possible(query))
        .collect();
    Ok(strays_among(
        try_join_all(lists).await?.concat(),
        known,
        is_marked,
    ))
}

fn strays_among(
    mut listed: Vec<LiveObject>,
    mut known: HashSet<ObjectKey>,
    is_marked: impl Fn(&LiveObject) -> bool,
) -> Vec<LiveObject> {
    // Controllers copy annotations to the objects that they make, as a Deployment does to its ReplicaSets.
    let is_controlled = |live: &LiveObject| {
        live.owner_references()
            .iter()
            .any(|owner| owner.controller == Some(true))
    };
    listed.retain(|live| {
        is_marked(live)
            && !is_controlled(live)
            && !live.is_terminating()
            && known.insert(live.reference().key())
    });
    listed
}
