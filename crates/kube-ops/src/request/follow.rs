//! Keeping up with objects through a list and a watch.

use std::{collections::BTreeMap, time::Duration};

use bytes::BytesMut;
use futures::{Stream, StreamExt, stream};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::Value;

use super::{Backoff, Query};
use crate::{Error, ObjectRef, Result, Session, connection::Slot, object::text};

/// How long the first reading may take when the deadline has passed already.
const FIRST_READING: Duration = Duration::from_secs(10);

struct Follower {
    session: Session,
    query: Query,
    objects: BTreeMap<(String, String), Value>,
    /// Where a watch would resume; `None` when the objects must be read afresh.
    version: Option<String>,
    watch: Option<Watch>,
    has_read: bool,
    backoff: Backoff,
}

struct Watch {
    body: Incoming,
    unread: BytesMut,
    _slot: Slot,
}

impl Session {
    /// Everything that `query` selects, now and after each change, until the deadline.
    pub fn follow(
        &self,
        query: Query,
    ) -> impl Stream<Item = Result<Vec<Value>>> + Send + Unpin + use<> {
        Follower::new(self, query).into_stream()
    }

    /// One object after each change. A state that was read a moment ago saves reading it again.
    pub(crate) fn follow_object(
        &self,
        object: &ObjectRef,
        known: Option<&Value>,
    ) -> impl Stream<Item = Result<Option<Value>>> + Send + Unpin + use<> {
        let mut follower = Follower::new(self, Query::beside(object).name(&object.name));
        if let Some(known) = known {
            follower.version = known["metadata"]["resourceVersion"]
                .as_str()
                .map(str::to_owned);
            follower.objects.insert(identity(known), known.clone());
            follower.has_read = true;
        }
        follower.into_stream().map(|objects| Ok(objects?.pop()))
    }

    /// Watches an object until `verdict` gives a value. Neither the object nor its kind need exist yet.
    pub async fn wait_until<T>(
        &self,
        object: &ObjectRef,
        mut verdict: impl FnMut(Option<&Value>) -> Option<T>,
    ) -> Result<T> {
        let mut states = self.follow_object(object, None);
        while let Some(state) = states.next().await {
            if let Some(value) = verdict(state?.as_ref()) {
                return Ok(value);
            }
        }
        Err(Error::TimedOut(object.to_string()))
    }
}

impl Follower {
    fn new(session: &Session, query: Query) -> Self {
        Self {
            session: session.clone(),
            query,
            objects: BTreeMap::new(),
            version: None,
            watch: None,
            has_read: false,
            backoff: Backoff::default(),
        }
    }

    fn into_stream(self) -> stream::BoxStream<'static, Result<Vec<Value>>> {
        stream::try_unfold(self, |mut follower| async move {
            let session = follower.session.clone();
            let limit = if follower.has_read {
                session.remaining()
            } else {
                session.remaining().max(FIRST_READING)
            };
            let changed = session
                .unless_cancelled(tokio::time::timeout(limit, follower.next_change()))
                .await?;
            changed.map_err(|_| Error::TimedOut(follower.query.describe()))??;
            Ok(Some((
                follower.objects.values().cloned().collect(),
                follower,
            )))
        })
        .boxed()
    }

    async fn next_change(&mut self) -> Result<()> {
        loop {
            let Some(version) = self.version.clone() else {
                return self.read().await;
            };
            let Some(watch) = &mut self.watch else {
                self.open(&version).await?;
                continue;
            };
            let Some(mut event) = watch.next_event().await else {
                self.watch = None;
                self.pause().await?;
                continue;
            };
            let object = event["object"].take();
            self.version = object["metadata"]["resourceVersion"]
                .as_str()
                .map(str::to_owned);
            match text(&event["type"]) {
                "ADDED" | "MODIFIED" => self.objects.insert(identity(&object), object),
                "DELETED" => self.objects.remove(&identity(&object)),
                "BOOKMARK" => continue,
                // Most often the version is older than the server remembers.
                _ => {
                    (self.version, self.watch) = (None, None);
                    continue;
                }
            };
            self.backoff = Backoff::default();
            return Ok(());
        }
    }

    /// Reads the objects afresh. Without the right to list and watch, doing so again and again is all that is left.
    async fn read(&mut self) -> Result<()> {
        if self.has_read {
            self.pause().await?;
        }
        let Query {
            api_version,
            kind,
            namespace,
            name,
            form,
            ..
        } = &self.query;
        let objects = match (self.session.list_all(&self.query).await, name) {
            (Ok(page), _) => {
                self.version = Some(page.version);
                page.items
            }
            (Err(error), Some(name)) if error.is_forbidden() || error.is_unknown_kind() => {
                let object = ObjectRef::new(api_version, kind, namespace.as_deref(), name);
                self.session
                    .get_in(*form, &object)
                    .await?
                    .into_iter()
                    .collect()
            }
            (Err(error), _) => return Err(error),
        };
        self.objects = objects
            .into_iter()
            .map(|object| (identity(&object), object))
            .collect();
        self.has_read = true;
        Ok(())
    }

    async fn open(&mut self, version: &str) -> Result<()> {
        let opened = async {
            let resource = self
                .session
                .resource(&self.query.api_version, &self.query.kind)
                .await?;
            let request = self.query.request("watch", &resource).form(self.query.form);
            let request = request
                .parameter("watch", "true")
                .parameter("allowWatchBookmarks", "true");
            self.session
                .stream(&request.parameter("resourceVersion", version))
                .await
        };
        match opened.await {
            Ok((body, slot)) => {
                self.watch = Some(Watch {
                    body,
                    unread: BytesMut::new(),
                    _slot: slot,
                });
            }
            Err(
                Error::Refused { .. } | Error::NotKubernetes { .. } | Error::UnknownKind { .. },
            ) => {
                self.version = None;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn pause(&mut self) -> Result<()> {
        let has_time = self.backoff.pause(&self.session).await?;
        if has_time {
            Ok(())
        } else {
            Err(Error::TimedOut(self.query.describe()))
        }
    }
}

impl Watch {
    /// `None` once the watch has ended or broken.
    async fn next_event(&mut self) -> Option<Value> {
        let mut searched = 0;
        loop {
            if let Some(end) = memchr::memchr(b'\n', &self.unread[searched..]) {
                return serde_json::from_slice(&self.unread.split_to(searched + end + 1))
                    .ok()
                    .filter(Value::is_object);
            }
            searched = self.unread.len();
            if let Some(data) = self.body.frame().await?.ok()?.data_ref() {
                self.unread.extend_from_slice(data);
            }
        }
    }
}

fn identity(object: &Value) -> (String, String) {
    (
        text(&object["metadata"]["namespace"]).to_owned(),
        text(&object["metadata"]["name"]).to_owned(),
    )
}
