//! Searches the cluster for objects that have an owner's mark and are in no inventory.

use std::{collections::HashSet, time::Duration};

use futures::future::try_join_all;
use kube_client::{Freshness, LiveObject, ObjectKey, ObjectRef, Query, Result, Session, group_of};

use crate::set::{Entry, Inventory, ObjectSet, Ownership};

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

/// Finds the objects that the owner of `set` wrote outside any namespace, or in one that the set uses, except the `known` ones.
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
    let hasty = session.with_timeout(Duration::ZERO);
    let queries = match of_served_kinds(&hasty, &namespaces, Freshness::Cached).await {
        Err(error) if error.is_cancelled() => return Err(error),
        // The refresh itself needs no discovery, so it goes on.
        found => found.unwrap_or_default(),
    };
    let lists: Vec<_> = queries
        .iter()
        .map(|query| {
            session
                .cache()
                .list(query, |live| set.owner.has_marked(live))
        })
        .collect();
    let marked = try_join_all(lists).await?.concat();
    let known = known.iter().map(|object| object.key()).collect();
    Ok(strays_among(marked, known))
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
    let lists: Vec<_> = queries
        .iter()
        .map(|query| session.list_if_possible(query))
        .collect();
    let listed = try_join_all(lists).await?.into_iter().flatten();
    Ok(strays_among(listed.filter(is_marked).collect(), known))
}

fn strays_among(mut marked: Vec<LiveObject>, mut known: HashSet<ObjectKey>) -> Vec<LiveObject> {
    // Controllers copy annotations to the objects that they make, as a Deployment does to its ReplicaSets.
    let is_controlled = |live: &LiveObject| {
        live.owner_references()
            .iter()
            .any(|owner| owner.controller == Some(true))
    };
    marked.retain(|live| {
        !is_controlled(live) && !live.is_terminating() && known.insert(live.reference().key())
    });
    marked
}
