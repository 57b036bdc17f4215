//! Reads many objects in one wave, with one list in place of many requests where that pays.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::future::join_all;
use serde_json::Value;
use tokio::{sync::OnceCell, time::Instant};

use crate::{ObjectRef, Query, Result, Session, cluster::lock, object::text, request::Form};

/// From this many objects of a kind on, a namespace is listed. A whole cluster holds more that are not ours.
const WORTH_LISTING: usize = 4;
const WORTH_LISTING_CLUSTER: usize = 32;
/// A list ends after this many objects beyond the wanted ones. What it missed is read singly.
pub(super) const SPARE: usize = 500;
/// How long a list serves the refreshes of other sets.
pub(super) const SHELF_LIFE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A guarded write follows, so missing from a complete list is absent enough.
    Apply,
    Remove,
    /// A list that another set's refresh made a moment ago will do.
    Refresh,
}

/// An API version, a kind and a namespace.
pub(super) type Collection = (String, String, Option<String>);

#[derive(Default)]
pub(super) struct Listing {
    pub(super) objects: HashMap<String, Value>,
    is_complete: bool,
}

/// Lets many small sets that are refreshed together, such as one per object, share lists.
#[derive(Default)]
pub(crate) struct ReadAhead(Mutex<HashMap<Collection, Shelf>>);

struct Shelf {
    asked_for: HashSet<String>,
    since: Instant,
    listing: Arc<OnceCell<Listing>>,
}

impl ReadAhead {
    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }

    /// The shared list, once enough different objects have been asked for. Asking again means wanting news.
    fn listing_for(&self, object: &ObjectRef) -> Option<Arc<OnceCell<Listing>>> {
        let mut all = lock(&self.0);
        let empty = || Shelf {
            asked_for: HashSet::new(),
            since: Instant::now(),
            listing: Arc::default(),
        };
        let slot = all.entry(collection_of(object)).or_insert_with(empty);
        if slot.since.elapsed() > SHELF_LIFE || slot.asked_for.contains(&object.name) {
            *slot = empty();
        }
        slot.asked_for.insert(object.name.clone());
        is_worth_listing(object, slot.asked_for.len()).then(|| slot.listing.clone())
    }
}

pub(super) fn collection_of(object: &ObjectRef) -> Collection {
    (
        object.api_version.clone(),
        object.kind.clone(),
        object.namespace.clone(),
    )
}

fn is_worth_listing(object: &ObjectRef, wanted: usize) -> bool {
    wanted
        >= if object.namespace.is_some() {
            WORTH_LISTING
        } else {
            WORTH_LISTING_CLUSTER
        }
}

impl Session {
    /// Reads each object, and answers in the same order.
    pub(crate) async fn read_all(
        &self,
        wanted: &[(&ObjectRef, Form)],
        purpose: Purpose,
    ) -> Vec<Result<Option<Value>>> {
        let mut counts = BTreeMap::<_, (usize, OnceCell<Listing>)>::new();
        for (object, _) in wanted.iter().filter(|(_, form)| *form == Form::Metadata) {
            counts.entry(collection_of(object)).or_default().0 += 1;
        }
        let mut reads = Vec::new();
        for (object, form) in wanted {
            let shared = counts
                .get(&collection_of(object))
                .filter(|_| *form == Form::Metadata);
            reads.push(self.read_one(object, *form, shared, purpose));
        }
        join_all(reads).await
    }

    async fn read_one(
        &self,
        object: &ObjectRef,
        form: Form,
        siblings: Option<&(usize, OnceCell<Listing>)>,
        purpose: Purpose,
    ) -> Result<Option<Value>> {
        let shelved;
        let listing = match siblings {
            Some((count, own)) if is_worth_listing(object, *count) => Some((*count, own)),
            Some(_) if purpose == Purpose::Refresh => {
                shelved = self.cluster.read_ahead.listing_for(object);
                shelved.as_deref().map(|shared| (SPARE, shared))
            }
            _ => None,
        };
        if let Some((count, listing)) = listing {
            let query = Query::beside(object).metadata_only();
            let listing = listing
                .get_or_init(|| self.list_once(&query, count + SPARE))
                .await;
            let found = listing.objects.get(&object.name);
            if found.is_some() || listing.is_complete && purpose == Purpose::Apply {
                return Ok(found.cloned());
            }
        }
        self.get_in(form, object).await
    }

    /// Empty on any failure, which the single reads then report or get round: listing may be forbidden.
    pub(super) async fn list_once(&self, query: &Query, limit: usize) -> Listing {
        let hasty = self.with_timeout(Duration::ZERO);
        let page = async {
            let resource = hasty.resource(&query.api_version, &query.kind).await?;
            hasty.page(query, &resource, limit, "").await
        };
        let Ok(page) = page.await else {
            return Listing::default();
        };
        let named = page
            .items
            .into_iter()
            .map(|item| (text(&item["metadata"]["name"]).to_owned(), item));
        Listing {
            objects: named.collect(),
            is_complete: page.next.is_empty(),
        }
    }
}
