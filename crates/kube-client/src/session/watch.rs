//! Keeps up with objects through a list and a watch.

use std::{collections::BTreeMap, time::Duration};

use futures::{Stream, StreamExt, stream};
use kube::api::WatchEvent;
use tokio::time::timeout;

use super::{Backoff, Query, Session, get::live_object};
use crate::{Error, LiveObject, ObjectKey, ObjectRef, Resource, Result, request::Events};

/// The first read may take this long even if the deadline has passed.
const FIRST_READ: Duration = Duration::from_secs(10);

impl Session {
    /// Everything that `query` selects, now and after each change, until the deadline.
    pub fn watch(
        &self,
        query: Query,
    ) -> impl Stream<Item = Result<Vec<LiveObject>>> + Send + Unpin + use<> {
        Watcher::new(self, query).into_stream()
    }

    /// One object, now and after each change. With a `known` state, only the changes since then are reported.
    pub fn watch_object(
        &self,
        object: &ObjectRef,
        known: Option<&LiveObject>,
    ) -> impl Stream<Item = Result<Option<LiveObject>>> + Send + Unpin + use<> {
        let mut watcher = Watcher::new(self, Query::beside(object).name(&object.name));
        if let Some(known) = known {
            watcher
                .resource_version
                .clone_from(&known.metadata().resource_version);
            watcher.replace_objects([known.clone()]);
        }
        watcher.into_stream().map(|objects| Ok(objects?.pop()))
    }

    /// Watches an object until `verdict` gives a value. Neither the object nor its kind need exist yet.
    pub async fn wait_until<T>(
        &self,
        object: &ObjectRef,
        mut verdict: impl FnMut(Option<&LiveObject>) -> Option<T>,
    ) -> Result<T> {
        let mut states = self.watch_object(object, None);
        while let Some(state) = states.next().await {
            if let Some(value) = verdict(state?.as_ref()) {
                return Ok(value);
            }
        }
        Err(Error::TimedOut(object.to_string()))
    }
}

struct Watcher {
    session: Session,
    query: Query,
    objects: BTreeMap<ObjectKey, LiveObject>,
    has_read: bool,
    /// The version at which a watch would resume. Without one, the objects must be read again.
    resource_version: Option<String>,
    watch: Option<(Resource, Events)>,
    backoff: Backoff,
}

impl Watcher {
    fn new(session: &Session, query: Query) -> Self {
        Self {
            session: session.clone(),
            query,
            objects: BTreeMap::new(),
            has_read: false,
            resource_version: None,
            watch: None,
            backoff: Backoff::default(),
        }
    }

    fn into_stream(self) -> stream::BoxStream<'static, Result<Vec<LiveObject>>> {
        let states = stream::try_unfold(self, |mut watcher| async move {
            let session = watcher.session.clone();
            let least = if watcher.has_read {
                Duration::ZERO
            } else {
                FIRST_READ
            };
            let change = timeout(session.remaining().max(least), watcher.next_change());
            let changed = session.unless_cancelled(change).await?;
            changed.map_err(|_| watcher.timed_out())??;
            Ok(Some((watcher.objects.values().cloned().collect(), watcher)))
        });
        states.boxed()
    }

    async fn next_change(&mut self) -> Result<()> {
        loop {
            let Some(version) = self.resource_version.clone() else {
                return self.read().await;
            };
            let Some((resource, events)) = &mut self.watch else {
                self.open(&version).await?;
                continue;
            };
            let (json, exists) = match events.next().await {
                Some(Ok(WatchEvent::Added(json) | WatchEvent::Modified(json))) => (json, true),
                Some(Ok(WatchEvent::Deleted(json))) => (json, false),
                Some(Ok(WatchEvent::Bookmark(bookmark))) => {
                    self.resource_version = Some(bookmark.metadata.resource_version);
                    continue;
                }
                // Most often the version is older than the server remembers.
                Some(
                    Ok(WatchEvent::Error(_))
                    | Err(kube::Error::Api(_) | kube::Error::SerdeError(_)),
                ) => {
                    (self.resource_version, self.watch) = (None, None);
                    continue;
                }
                Some(Err(_)) | None => {
                    self.watch = None;
                    self.pause().await?;
                    continue;
                }
            };
            let live = live_object(resource, json)?;
            self.resource_version
                .clone_from(&live.metadata().resource_version);
            self.backoff = Backoff::default();
            if exists {
                self.objects.insert(live.reference().key(), live);
            } else {
                self.objects.remove(&live.reference().key());
            }
            return Ok(());
        }
    }

    /// Reads the objects again. For a user who may not list or watch, repeating this amounts to polling.
    async fn read(&mut self) -> Result<()> {
        if self.has_read {
            self.pause().await?;
        }
        match (
            self.session.list_pages(&self.query).await,
            self.query.object(),
        ) {
            (Ok(page), _) => {
                self.resource_version = Some(page.resource_version);
                self.replace_objects(page.objects);
            }
            (Err(error), Some(object)) if error.is_forbidden() || error.is_unknown_kind() => {
                let live = self.session.get_as(self.query.form, &object).await?;
                self.replace_objects(live);
            }
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    fn replace_objects(&mut self, objects: impl IntoIterator<Item = LiveObject>) {
        self.objects = objects
            .into_iter()
            .map(|live| (live.reference().key(), live))
            .collect();
        self.has_read = true;
    }

    async fn open(&mut self, version: &str) -> Result<()> {
        let (session, query) = (&self.session, &self.query);
        let opened = async {
            let discovery = session.discovery();
            let resource = discovery.resource(&query.api_version, &query.kind).await?;
            let request = query.watch_request(&resource, version)?;
            Ok((resource, session.requester.events(&request).await?))
        };
        match opened.await {
            Ok(watch) => self.watch = Some(watch),
            Err(
                Error::Refused { .. } | Error::NotKubernetes { .. } | Error::UnknownKind { .. },
            ) => self.resource_version = None,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn pause(&mut self) -> Result<()> {
        let has_time = self.backoff.pause(&self.session).await?;
        has_time.then_some(()).ok_or_else(|| self.timed_out())
    }

    fn timed_out(&self) -> Error {
        Error::TimedOut(self.query.describe())
    }
}
