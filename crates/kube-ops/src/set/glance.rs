//! Whole objects as they were a moment ago.
//!
//! Terraform works on ten resources at a time, so every request that each of them makes costs a round trip for every
//! ten. An import, the refresh after it and the plan after that all want the same object, and many want its neighbours.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use serde_json::Value;
use tokio::{sync::OnceCell, time::Instant};

use super::read::{Collection, SHELF_LIFE, SPARE, collection_of};
use crate::{ObjectRef, Query, Result, Session, cluster::lock};

/// Whole objects may be large, so they are listed later than their metadata is.
const WORTH_LISTING: usize = 20;
/// Helm may keep them in ConfigMaps, of up to a megabyte each.
const NO_RELEASE_RECORDS: &str = "owner!=helm";

#[derive(Default)]
pub(crate) struct Glances(Mutex<HashMap<Collection, Shelf>>);

struct Shelf {
    since: Instant,
    objects: HashMap<String, Value>,
    misses: usize,
    listed: Arc<OnceCell<()>>,
}

impl Glances {
    pub(crate) fn forget(&self, object: &ObjectRef) {
        if let Some(shelf) = lock(&self.0).get_mut(&shelf_of(object)) {
            shelf.objects.remove(&object.name);
        }
    }

    fn with_shelf<T>(&self, object: &ObjectRef, act: impl FnOnce(&mut Shelf) -> T) -> T {
        let mut all = lock(&self.0);
        all.retain(|_, other| other.since.elapsed() < SHELF_LIFE);
        let slot = all.entry(shelf_of(object));
        act(slot.or_insert_with(Shelf::new))
    }

    fn find(&self, object: &ObjectRef) -> Option<Value> {
        self.with_shelf(object, |shelf| shelf.objects.get(&object.name).cloned())
    }

    /// The shared list, once enough objects have been missed. No Secret is read unasked, and no CRD, which may be huge.
    fn miss(&self, object: &ObjectRef) -> Option<Arc<OnceCell<()>>> {
        self.with_shelf(object, |shelf| {
            shelf.misses += 1;
            let may_list = !object.is("", "Secret") && !object.is_definition();
            (may_list && shelf.misses >= WORTH_LISTING).then(|| shelf.listed.clone())
        })
    }
}

impl Shelf {
    fn new() -> Self {
        Self {
            since: Instant::now(),
            objects: HashMap::new(),
            misses: 0,
            listed: Arc::default(),
        }
    }
}

fn shelf_of(object: &ObjectRef) -> Collection {
    let (api_version, kind, _) = collection_of(object);
    (
        api_version,
        kind,
        Some(object.namespace_or_default().to_owned()),
    )
}

impl Session {
    /// [`Session::get`] that may be a few seconds out of date: for a plan, or for a write that is guarded by the
    /// object's version. Absence is always the server's latest word.
    pub async fn glance(&self, object: &ObjectRef) -> Result<Option<Value>> {
        let glances = &self.cluster.glances;
        if let Some(found) = glances.find(object) {
            return Ok(Some(found));
        }
        if let Some(listed) = glances.miss(object) {
            let list = || async {
                // A list without a namespace would be of them all.
                let query = Query::beside(object)
                    .namespace(object.namespace_or_default())
                    .labels(NO_RELEASE_RECORDS);
                let listing = self.list_once(&query, SPARE).await;
                glances.with_shelf(object, |shelf| shelf.objects.extend(listing.objects));
            };
            listed.get_or_init(list).await;
            if let Some(found) = glances.find(object) {
                return Ok(Some(found));
            }
        }
        let live = self.get(object).await?;
        let named = live.clone().map(|live| (object.name.clone(), live));
        glances.with_shelf(object, |shelf| shelf.objects.extend(named));
        Ok(live)
    }

    /// [`Session::get`], which a glance spares if it shows the `version` that was just seen.
    pub(crate) async fn get_seen(
        &self,
        object: &ObjectRef,
        version: &Value,
    ) -> Result<Option<Value>> {
        match self.cluster.glances.find(object) {
            Some(found) if found["metadata"]["resourceVersion"] == *version => Ok(Some(found)),
            _ => self.get(object).await,
        }
    }
}
