//! Finds each object's kind in the cluster, and so whether the object is in a namespace.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    time::Duration,
};

use futures::future::{join_all, try_join_all};
use kube_client::{
    Backoff, DEFAULT_NAMESPACE, Error, ObjectRef, Resource, Result, Session, group_of,
    is_built_in_group,
};

use super::{Entry, Inventory, ObjectSet};
use crate::object::{Kind, Object, defined_kinds, in_scope, kind_of};

/// An object and where it goes.
pub(crate) struct Located {
    pub(crate) object: Object,
    pub(crate) reference: ObjectRef,
    /// Only a custom kind has one.
    pub(crate) plural: Option<String>,
}

/// Returns the objects whose kinds were found, and an error for each kind that was not.
pub(crate) async fn locate(
    session: &Session,
    set: &ObjectSet,
    previous: &Inventory,
    timeout: Duration,
) -> (Vec<Located>, Vec<Error>) {
    learn_kinds(session, previous);
    let mut resources = defined_kinds(&set.objects);
    let in_use: HashSet<_> = previous.objects().map(kind_of).collect();
    let kinds = set
        .objects
        .iter()
        .map(|object| kind_of(&object.reference()));
    let kinds: BTreeSet<_> = kinds.filter(|kind| !resources.contains_key(kind)).collect();
    let found = join_all(
        kinds
            .iter()
            .map(|kind| find_kind(session, kind, in_use.contains(kind), timeout)),
    )
    .await;
    let mut errors = Vec::new();
    for (kind, found) in kinds.into_iter().zip(found) {
        match found {
            Ok(resource) => drop(resources.insert(kind, resource)),
            Err(error) => errors.push(error),
        }
    }

    let mut located = BTreeMap::new();
    for object in set.objects.iter().cloned() {
        let reference = object.reference();
        if let Some(resource) = resources.get(&kind_of(&reference)) {
            let plural = (!reference.is_built_in()).then(|| resource.plural.clone());
            let reference = in_scope(reference, resource.namespaced, &set.namespace);
            located.insert(
                reference.key(),
                Located {
                    object,
                    reference,
                    plural,
                },
            );
        }
    }
    (located.into_values().collect(), errors)
}

async fn find_kind(
    session: &Session,
    (api_version, kind): &Kind,
    is_in_use: bool,
    timeout: Duration,
) -> Result<Resource> {
    let is_built_in = is_built_in_group(group_of(api_version));
    // Only a stable version of a built-in API is sure to be served.
    let is_stable = api_version == "autoscaling/v2" || api_version.rsplit('/').next() == Some("v1");
    if is_built_in && !is_in_use && !is_stable {
        return session.discovery().confirm_served(api_version, kind).await;
    }
    let waiting = session.with_timeout(timeout.min(session.remaining()));
    let mut backoff = Backoff::default();
    loop {
        match session.discovery().resource(api_version, kind).await {
            Err(Error::UnknownKind { .. }) if !is_built_in && backoff.pause(&waiting).await? => {}
            found => return found,
        }
    }
}

fn learn_kinds(session: &Session, inventory: &Inventory) {
    session
        .discovery()
        .learn(inventory.entries.iter().filter_map(|entry| {
            let (api_version, kind) = kind_of(&entry.object);
            Some(Resource {
                api_version,
                kind,
                plural: entry.plural.clone()?,
                namespaced: entry.object.namespace.is_some(),
            })
        }));
}

/// Returns the inventory with the scope of every assumed object checked.
pub(crate) async fn locate_inventory(
    session: &Session,
    inventory: &Inventory,
) -> Result<Inventory> {
    learn_kinds(session, inventory);
    let mut entries = try_join_all(
        inventory
            .entries
            .iter()
            .map(|entry| locate_entry(session, entry.clone())),
    )
    .await?;
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert(entry.object.key()));
    Ok(Inventory {
        manager: inventory.manager.clone(),
        entries,
    })
}

async fn locate_entry(session: &Session, mut entry: Entry) -> Result<Entry> {
    if entry.plural.is_none() && !entry.object.is_built_in() {
        let discovery = session.discovery();
        let resource = match discovery
            .resource(&entry.object.api_version, &entry.object.kind)
            .await
        {
            Err(Error::UnknownKind { served: None, .. }) => return Ok(entry),
            Err(Error::UnknownKind {
                served: Some(served),
                kind,
                ..
            }) => discovery.resource(&served, &kind).await?,
            resource => resource?,
        };
        entry.object = in_scope(entry.object, resource.namespaced, DEFAULT_NAMESPACE);
        entry.plural = Some(resource.plural);
    }
    Ok(entry)
}
