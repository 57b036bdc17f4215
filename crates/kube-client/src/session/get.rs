//! Reads single objects, and tells an absent object from a wrong URL.

use std::time::Duration;

use kube::api::{GetParams, LogParams};
use serde_json::Value;

use super::{Backoff, Session};
use crate::{Error, Form, LiveObject, ObjectRef, Resource, Result, request::Request};

/// In a control plane of several servers, one may learn of a new kind this much later than another.
const NEW_KIND_DELAY: Duration = Duration::from_secs(5);
const LOG_LIMIT_BYTES: i64 = 1 << 20;

impl Session {
    /// Reads an object. `None` means that the API server itself says it has no such object, or no such kind.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<LiveObject>> {
        self.get_as(Form::Whole, object).await
    }

    pub async fn get_metadata(&self, object: &ObjectRef) -> Result<Option<LiveObject>> {
        self.get_as(Form::Metadata, object).await
    }

    pub async fn get_as(&self, form: Form, object: &ObjectRef) -> Result<Option<LiveObject>> {
        self.send_if_present(object, |requests| {
            let built = requests.get(&object.name, &GetParams::default());
            Request::new(format!("read {object}"), form.accept(), built)
        })
        .await
    }

    /// The last lines of a container's log, or of that of its `previous` run. It is asked for only once, since the pod's node may be down.
    pub async fn pod_log(
        &self,
        pod: &ObjectRef,
        container: &str,
        previous: bool,
        tail_lines: u32,
    ) -> Result<String> {
        let params = LogParams {
            container: Some(container.to_owned()),
            previous,
            tail_lines: Some(tail_lines.into()),
            limit_bytes: Some(LOG_LIMIT_BYTES),
            ..LogParams::default()
        };
        let pods = self.discovery().resource("v1", "Pod").await?;
        let built = pods
            .requests(Some(pod.namespace_or_default()))
            .logs(&pod.name, &params);
        let action = format!("read the log of {pod}");
        let request = Request::new(action, "*/*", built)?;
        let once = self.with_timeout(Duration::ZERO);
        let log = once.requester.bytes(&request).await?;
        Ok(String::from_utf8_lossy(&log).into_owned())
    }

    /// Sends a request through whichever version of the object's API is served. An absent object gives `None`.
    pub(super) async fn send_if_present(
        &self,
        object: &ObjectRef,
        build: impl Fn(kube::core::Request) -> Result<Request>,
    ) -> Result<Option<LiveObject>> {
        let mut result = self.send_for(object, &build).await;
        if let Err(Error::UnknownKind { served, .. }) = &result
            && let Some(served) = served
        {
            let mut object = object.clone();
            object.api_version.clone_from(served);
            result = self.send_for(&object, &build).await;
        }
        match result {
            Err(Error::UnknownKind { served: None, .. }) => Ok(None),
            // A 404 that gets here is about the object, since `send` has dealt with any about the URL.
            Err(Error::Refused { status, .. }) if status.code == 404 => Ok(None),
            result => result.map(Some),
        }
    }

    /// Sends a request that the server answers with the object.
    pub(super) async fn send_for(
        &self,
        object: &ObjectRef,
        build: impl FnOnce(kube::core::Request) -> Result<Request>,
    ) -> Result<LiveObject> {
        let resource = self.discovery().resource(&object.api_version, &object.kind);
        let resource = resource.await?;
        let request = build(resource.requests(Some(object.namespace_or_default())))?;
        let json = self.send(&resource, &request).await?;
        live_object(&resource, json)
    }

    /// A 404 for the URL itself may be a proxy's, so discovery has to confirm that the kind is gone.
    pub(super) async fn send(&self, resource: &Resource, request: &Request) -> Result<Value> {
        let (patient, mut backoff) = (self.with_timeout(NEW_KIND_DELAY), Backoff::default());
        loop {
            match self.requester.json(request).await {
                Err(error) if error.is_unknown_path() => {}
                result => return result,
            }
            self.discovery()
                .confirm_served(&resource.api_version, &resource.kind)
                .await?;
            if !backoff.pause(&patient).await? {
                return Err(Error::not_kubernetes(&request.action, 404));
            }
        }
    }
}

/// Sets the object's real type, which list items and bare metadata lack.
pub(super) fn live_object(resource: &Resource, mut json: Value) -> Result<LiveObject> {
    if let Value::Object(fields) = &mut json {
        fields.insert("apiVersion".into(), resource.api_version.as_str().into());
        fields.insert("kind".into(), resource.kind.as_str().into());
    }
    LiveObject::new(json).map_err(|_| Error::not_kubernetes("read an object's metadata", 200))
}
