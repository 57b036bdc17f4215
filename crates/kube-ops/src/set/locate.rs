//! Finds each object's kind in the cluster, and with it whether the object is in a namespace.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    time::Duration,
};

use futures::future::join_all;

use crate::{
    DEFAULT_NAMESPACE, Error, Inventory, Object, ObjectRef, ObjectSet, Result, Session,
    discovery::{Resource, built_in_scope, is_built_in_group},
    object::group_of,
    request::Backoff,
};

/// An object and where it goes.
pub(crate) struct Located {
    pub(crate) object: Object,
    pub(crate) place: ObjectRef,
    /// Of a custom kind.
    pub(crate) plural: Option<String>,
}

type Kind = (String, String);

fn kind_of(object: &ObjectRef) -> Kind {
    (object.api_version.clone(), object.kind.clone())
}

fn place(mut object: ObjectRef, namespaced: bool, namespace: &str) -> ObjectRef {
    object.namespace = namespaced.then(|| {
        object
            .namespace
            .take()
            .unwrap_or_else(|| namespace.to_owned())
    });
    object
}

fn defined_in(objects: &[Object]) -> HashMap<Kind, Resource> {
    let definitions = objects
        .iter()
        .filter(|object| object.reference().is_definition());
    let resources = definitions.flat_map(|definition| Resource::defined_by(definition.value()));
    resources
        .map(|resource| {
            (
                (resource.api_version.clone(), resource.kind.clone()),
                resource,
            )
        })
        .collect()
}

/// Where objects go as far as can be told without a cluster: an unknown kind is taken to be namespaced.
pub(crate) fn placed_offline<'a>(
    objects: &'a [Object],
    namespace: &str,
) -> Vec<(ObjectRef, &'a Object)> {
    let defined = defined_in(objects);
    let placed = objects.iter().map(|object| {
        let reference = object.reference();
        let scope = built_in_scope(&reference)
            .or_else(|| Some(defined.get(&kind_of(&reference))?.namespaced));
        (place(reference, scope.unwrap_or(true), namespace), object)
    });
    placed.collect()
}

impl ObjectSet {
    /// Each object's reference with its namespace filled in, as far as can be told without a cluster.
    pub fn references(&self) -> Vec<ObjectRef> {
        placed_offline(&self.objects, &self.namespace)
            .into_iter()
            .map(|(reference, _)| reference)
            .collect()
    }
}

impl Session {
    /// The set's objects, less those whose kind cannot be found, and one error for each such kind.
    pub(crate) async fn locate(
        &self,
        set: &ObjectSet,
        previous: &Inventory,
        patience: Duration,
    ) -> (Vec<Located>, Vec<Error>) {
        self.recall_kinds(previous);
        let mut resources = defined_in(&set.objects);
        let in_use: HashSet<_> = previous.objects().map(kind_of).collect();
        let kinds: BTreeSet<_> = set
            .objects
            .iter()
            .map(|object| kind_of(&object.reference()))
            .collect();
        let kinds: Vec<_> = kinds
            .into_iter()
            .filter(|kind| !resources.contains_key(kind))
            .collect();
        let patient = self.with_timeout(patience.min(self.remaining()));
        let found = join_all(
            kinds
                .iter()
                .map(|kind| self.find_kind(kind, in_use.contains(kind), &patient)),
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
        for object in &set.objects {
            let reference = object.reference();
            if let Some(resource) = resources.get(&kind_of(&reference)) {
                let plural = built_in_scope(&reference)
                    .is_none()
                    .then(|| resource.plural.clone());
                let place = place(reference, resource.namespaced, &set.namespace);
                located.insert(
                    place.key(),
                    Located {
                        object: object.clone(),
                        place,
                        plural,
                    },
                );
            }
        }
        (located.into_values().collect(), errors)
    }

    async fn find_kind(
        &self,
        (api_version, kind): &Kind,
        is_in_use: bool,
        patient: &Session,
    ) -> Result<Resource> {
        let is_built_in = is_built_in_group(group_of(api_version));
        // Only a stable version of a built-in API is sure to be served.
        if is_built_in && !is_in_use && !is_stable(api_version) {
            return self.confirm_served(api_version, kind).await;
        }
        let mut backoff = Backoff::default();
        loop {
            match self.resource(api_version, kind).await {
                Err(Error::UnknownKind { .. })
                    if !is_built_in && backoff.pause(patient).await? => {}
                found => return found,
            }
        }
    }

    fn recall_kinds(&self, inventory: &Inventory) {
        self.cluster
            .discovery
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

    /// The inventory with the scope of every assumed object checked.
    pub(crate) async fn locate_inventory(&self, inventory: &Inventory) -> Result<Inventory> {
        self.recall_kinds(inventory);
        let entries = join_all(
            inventory
                .entries
                .iter()
                .cloned()
                .map(|mut entry| async move {
                    if entry.plural.is_none() && built_in_scope(&entry.object).is_none() {
                        let resource = match self
                            .resource(&entry.object.api_version, &entry.object.kind)
                            .await
                        {
                            Err(Error::UnknownKind { served: None, .. }) => return Ok(entry),
                            Err(Error::UnknownKind {
                                served: Some(served),
                                kind,
                                ..
                            }) => self.resource(&served, &kind).await?,
                            resource => resource?,
                        };
                        entry.object = place(entry.object, resource.namespaced, DEFAULT_NAMESPACE);
                        entry.plural = Some(resource.plural);
                    }
                    Ok(entry)
                }),
        );
        let mut entries: Vec<_> = entries.await.into_iter().collect::<Result<_>>()?;
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert(entry.object.key()));
        Ok(Inventory {
            manager: inventory.manager.clone(),
            entries,
        })
    }
}

fn is_stable(api_version: &str) -> bool {
    api_version == "autoscaling/v2" || api_version.rsplit('/').next() == Some("v1")
}
