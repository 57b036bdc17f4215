//! Reads many objects at once, with one list in place of many requests where that pays.

use std::collections::HashMap;

use futures::future::join_all;
use tokio::sync::OnceCell;

use super::{Query, Session, cache::Listing};
use crate::{Form, LiveObject, ObjectRef, Result};

/// What objects are read for, which decides how far a list is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadFor {
    /// A list that the refresh of other objects put into the read cache will do.
    Refresh,
    /// An object that is missing from a complete list counts as absent, since the write fails if it is not.
    GuardedWrite,
    /// Every object is read now, and absence is confirmed by a read of its own.
    Delete,
}

/// The objects of one kind and namespace whose metadata one call wants.
#[derive(Default)]
struct Siblings {
    count: usize,
    listing: OnceCell<Listing>,
}

impl Session {
    /// Reads each object, and answers in the same order.
    pub async fn get_many(
        &self,
        wanted: &[(&ObjectRef, Form)],
        purpose: ReadFor,
    ) -> Vec<Result<Option<LiveObject>>> {
        let mut groups = HashMap::<Query, Siblings>::new();
        for (object, _) in wanted.iter().filter(|(_, form)| *form == Form::Metadata) {
            groups.entry(Query::beside(object)).or_default().count += 1;
        }
        let mut reads = Vec::new();
        for (object, form) in wanted {
            let siblings = groups.get(&Query::beside(object));
            reads.push(self.get_among(object, *form, siblings, purpose));
        }
        join_all(reads).await
    }

    async fn get_among(
        &self,
        object: &ObjectRef,
        form: Form,
        siblings: Option<&Siblings>,
        purpose: ReadFor,
    ) -> Result<Option<LiveObject>> {
        // A list of a cluster-scoped kind holds more objects that nobody asked for.
        let worth_listing = if object.namespace.is_some() { 4 } else { 32 };
        match siblings.filter(|_| form == Form::Metadata) {
            Some(Siblings { count, listing }) if *count >= worth_listing => {
                let query = Query::beside(object).metadata_only();
                let listing = listing
                    .get_or_init(|| Listing::fetch(self, &query, *count))
                    .await;
                let found = listing.objects.get(&object.name);
                if found.is_some() || listing.is_complete && purpose == ReadFor::GuardedWrite {
                    return Ok(found.cloned());
                }
            }
            Some(_) if purpose == ReadFor::Refresh => {
                if let Some(found) = self.cache().find_metadata(object, worth_listing).await {
                    return Ok(Some(found));
                }
            }
            _ => {}
        }
        self.get_as(form, object).await
    }
}
