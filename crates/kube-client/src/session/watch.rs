//! Keeps up with objects through a list and a watch.
//!
//! A proxy may hold a watch's events back without closing it. So the objects are also read again whenever the watch
//! has been silent for a while, and once more at the deadline.

use std::{collections::BTreeMap, mem::replace, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::{Stream, StreamExt, stream};
use kube::api::WatchEvent;
use tokio::time::{timeout, timeout_at};

use super::{Backoff, Query, Session, get::live_object};
use crate::{Error, LiveObject, ObjectKey, ObjectRef, Resource, Result, request::Events};

/// The read at the deadline may take this long.
const LAST_READ: Duration = Duration::from_secs(10);
/// How long a watch may be silent. The time grows while the reads show that nothing was missed.
const SILENCES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(3))
    .with_max_delay(Duration::from_secs(15))
    .without_max_times();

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
    has_timed_out: bool,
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
            has_timed_out: false,
            resource_version: None,
            watch: None,
            backoff: Backoff::default(),
        }
    }

    fn into_stream(self) -> stream::BoxStream<'static, Result<Vec<LiveObject>>> {
        let states = stream::try_unfold(self, |mut watcher| async move {
            let session = watcher.session.clone();
            session.unless_cancelled(watcher.next_state()).await??;
            Ok(Some((watcher.objects.values().cloned().collect(), watcher)))
        });
        states.boxed()
    }

    async fn next_state(&mut self) -> Result<()> {
        if self.has_timed_out {
            return Err(self.timed_out());
        }
        if !self.session.remaining().is_zero() {
            match timeout_at(self.session.deadline(), self.next_change()).await {
                Ok(Err(Error::TimedOut(_))) | Err(_) => {}
                Ok(result) => return result,
            }
        }
        self.has_timed_out = true;
        match timeout(LAST_READ, self.read()).await {
            Ok(Ok(true)) => Ok(()),
            Ok(Err(error)) if !self.has_read => Err(error),
            _ => Err(self.timed_out()),
        }
    }

    async fn next_change(&mut self) -> Result<()> {
        for silence in SILENCES.build() {
            if let Ok(has_event) = timeout(silence, self.next_event()).await
                && has_event?
            {
                break;
            }
            if self.has_read {
                self.pause().await?;
            }
            if self.read().await? {
                break;
            }
        }
        Ok(())
    }

    /// Applies the next event. Returns false if the watch cannot go on without a new read.
    async fn next_event(&mut self) -> Result<bool> {
        while let Some(version) = self.resource_version.clone() {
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
                ) => break,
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
            return Ok(true);
        }
        Ok(false)
    }

    /// Reads the objects, and says whether they have changed. For a user who may not watch, this amounts to polling.
    async fn read(&mut self) -> Result<bool> {
        (self.resource_version, self.watch) = (None, None);
        match (
            self.session.list_pages(&self.query).await,
            self.query.object(),
        ) {
            (Ok(page), _) => {
                self.resource_version = Some(page.resource_version);
                Ok(self.replace_objects(page.objects))
            }
            (Err(error), Some(object)) if error.is_forbidden() || error.is_unknown_kind() => {
                let live = self.session.get_as(self.query.form, &object).await?;
                Ok(self.replace_objects(live))
            }
            (Err(error), _) => Err(error),
        }
    }

    /// Says whether the objects differ from those before. The first ones always do.
    fn replace_objects(&mut self, objects: impl IntoIterator<Item = LiveObject>) -> bool {
        let keyed = objects
            .into_iter()
            .map(|live| (live.reference().key(), live));
        let before = replace(&mut self.objects, keyed.collect());
        !replace(&mut self.has_read, true) || before != self.objects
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
