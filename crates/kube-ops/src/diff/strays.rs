//! Searches the cluster for objects that have an owner's mark and are in no inventory.

use std::{collections::HashSet, time::Duration};

use futures::future::join_all;
use kube_client::{Freshness, LiveObject, ObjectKey, Query, Result, Session, group_of};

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

/// A query for each kind in the whole cluster, or in each of `namespaces` if our rights are confined to namespaces.
pub(crate) async fn every_kind(
    session: &Session,
    mut namespaces: HashSet<&str>,
) -> Result<Vec<Query>> {
    if session.identity().await?.is_some() {
        namespaces = HashSet::from([""]);
    }
    let served = session.discovery().api_versions(Freshness::Current).await?;
    let mut seen = HashSet::new();
    let kinds = served
        .iter()
        .filter_map(|name| name.rsplit_once('/'))
        .filter(|(_, kind)| kind.starts_with(char::is_uppercase))
        .filter(|(api_version, kind)| seen.insert((group_of(api_version), *kind)));
    let queries = kinds.flat_map(|(api_version, kind)| {
        namespaces
            .iter()
            .map(move |namespace| Query::new(api_version, kind).namespace(namespace))
    });
    Ok(queries.collect())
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
