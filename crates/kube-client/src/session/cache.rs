//! The read cache, which lets the sessions of a cluster share reads and lists.
//!
//! Terraform runs ten resources at a time, so each request that they all make costs one round trip for each batch. An
//! import, the refresh after it and the plan after that want the same object, and many resources want its neighbours.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::OnceCell;

use super::{Query, Session};
use crate::{LiveObject, ObjectKey, ObjectRef, Result, sync::lock};

/// Whole objects may be large, so their collection is listed only once this many of them have been asked for.
/// That is Terraform's first batch, so the list goes out beside it.
const WORTH_LISTING_WHOLE: usize = 10;
/// A list stops after this many objects beyond the wanted ones. What it missed is read singly.
const EXTRA_OBJECTS: u32 = 500;

#[derive(Default)]
pub(super) struct Objects {
    collections: Mutex<HashMap<Query, Collection>>,
    whole_lists: Mutex<HashMap<Query, Arc<OnceCell<Vec<LiveObject>>>>>,
    /// An object that this client wrote is never served from the cache again, so a read that was in flight during the
    /// write cannot bring the old state back. The keys have no namespace, since a reference may omit `default`.
    written: Mutex<HashSet<ObjectKey>>,
}

/// The objects of one kind and namespace, in one form.
#[derive(Default)]
struct Collection {
    /// The names that were asked for, each with the object if it was read singly.
    requested: HashMap<String, Option<LiveObject>>,
    listing: Arc<OnceCell<Listing>>,
}

#[derive(Default)]
pub(super) struct Listing {
    pub(super) objects: HashMap<String, LiveObject>,
    pub(super) is_complete: bool,
}

impl Listing {
    /// Any failure gives an empty listing. Listing may be forbidden, and the single reads report every other cause.
    pub(super) async fn fetch(session: &Session, query: &Query, wanted: usize) -> Self {
        let limit = EXTRA_OBJECTS.saturating_add(wanted.try_into().unwrap_or_default());
        let once = session.with_timeout(Duration::ZERO);
        let Ok(page) = once.list_page(query, limit, None).await else {
            return Self::default();
        };
        let objects = page.objects.into_iter();
        Self {
            objects: objects
                .map(|live| (live.reference().name.clone(), live))
                .collect(),
            is_complete: page.continue_token.is_none(),
        }
    }
}

/// Objects as they were first read. Entries do not expire, but a write through this client ends them.
///
/// It suits a plan, and a write that is guarded by the object's version. Absence is never cached.
#[derive(Clone, Copy)]
pub struct ReadCache<'a>(pub(super) &'a Session);

impl ReadCache<'_> {
    /// Returns the cached object, or else reads it.
    pub async fn get(self, object: &ObjectRef) -> Result<Option<LiveObject>> {
        if let Some(found) = self.find(object) {
            return Ok(Some(found));
        }
        let query = self.whole_objects_beside(object);
        let (requested, listing) =
            self.with_collection(&query, |collection| collection.request(object));
        // No Secret is read unasked, and CRDs may be huge.
        let may_list = !object.is("", "Secret") && !object.is_crd() && !self.is_written(object);
        if may_list && requested >= WORTH_LISTING_WHOLE {
            listing
                .get_or_init(|| Listing::fetch(self.0, &query, 0))
                .await;
            if let Some(found) = self.find(object) {
                return Ok(Some(found));
            }
        }
        let live = self.0.get(object).await?;
        self.with_collection(&query, |collection| {
            collection
                .requested
                .insert(object.name.clone(), live.clone())
        });
        Ok(live)
    }

    /// Returns the cached object if it has this resource version, or else reads it.
    pub async fn get_at_version(
        self,
        object: &ObjectRef,
        resource_version: &str,
    ) -> Result<Option<LiveObject>> {
        match self.find(object) {
            Some(found) if found.resource_version() == resource_version => Ok(Some(found)),
            _ => self.0.get(object).await,
        }
    }

    /// The objects that `query` selects, `is_wanted` accepts and this client has not written. A list that fails
    /// counts as empty.
    pub async fn list(
        self,
        query: &Query,
        is_wanted: impl Fn(&LiveObject) -> bool,
    ) -> Result<Vec<LiveObject>> {
        let shared = lock(&self.0.caches.objects.whole_lists)
            .entry(query.clone())
            .or_default()
            .clone();
        let listed = shared
            .get_or_try_init(|| self.0.list_if_possible(query))
            .await?;
        let wanted = listed
            .iter()
            .filter(|live| is_wanted(live) && !self.is_written(live.reference()));
        Ok(wanted.cloned().collect())
    }

    /// Makes every later read of an object go to the server.
    pub fn forget(self, object: &ObjectRef) {
        lock(&self.0.caches.objects.written).insert(object.without_namespace().key());
    }

    pub(super) fn clear(self) {
        lock(&self.0.caches.objects.collections).clear();
        lock(&self.0.caches.objects.whole_lists).clear();
    }

    /// Finds an object's metadata in a shared list, which is made once `worth_listing` objects have been asked for.
    pub(super) async fn find_metadata(
        self,
        object: &ObjectRef,
        worth_listing: usize,
    ) -> Option<LiveObject> {
        let query = Query::beside(object).metadata_only();
        let (requested, listing) = self.with_collection(&query, |collection| {
            // A second refresh of the same object wants to see what has changed, so the list is dropped.
            if collection.requested.contains_key(&object.name) {
                *collection = Collection::default();
            }
            collection.request(object)
        });
        if requested < worth_listing || self.is_written(object) {
            return None;
        }
        let listing =
            listing.get_or_init(|| Listing::fetch(self.0, &query, EXTRA_OBJECTS as usize));
        listing.await.objects.get(&object.name).cloned()
    }

    /// Returns the cached object, and never reads it.
    pub fn find(self, object: &ObjectRef) -> Option<LiveObject> {
        let found = self.with_collection(&self.whole_objects_beside(object), |collection| {
            let single = collection.requested.get(&object.name).cloned().flatten();
            single.or_else(|| collection.listing.get()?.objects.get(&object.name).cloned())
        });
        found.filter(|_| !self.is_written(object))
    }

    fn is_written(self, object: &ObjectRef) -> bool {
        lock(&self.0.caches.objects.written).contains(&object.without_namespace().key())
    }

    fn whole_objects_beside(self, object: &ObjectRef) -> Query {
        // A query without a namespace would select the objects of all namespaces.
        let query = Query::beside(object).namespace(object.namespace_or_default());
        match &self.0.requester.server.settings.unlisted_label {
            Some((key, value)) => query.labels(&format!("{key}!={value}")),
            None => query,
        }
    }

    fn with_collection<T>(self, query: &Query, act: impl FnOnce(&mut Collection) -> T) -> T {
        let mut collections = lock(&self.0.caches.objects.collections);
        act(collections.entry(query.clone()).or_default())
    }
}

impl Collection {
    /// Counts a request, and returns how many different objects have been asked for, with the shared list.
    fn request(&mut self, object: &ObjectRef) -> (usize, Arc<OnceCell<Listing>>) {
        self.requested.entry(object.name.clone()).or_default();
        (self.requested.len(), self.listing.clone())
    }
}
