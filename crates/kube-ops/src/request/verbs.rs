//! Reading and writing single objects.

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};

use super::{Backoff, Form, JSON, Request, escape};
use crate::{Error, ObjectRef, Result, Session, discovery::Resource};

/// A change to an object.
#[derive(Clone)]
#[must_use]
pub struct Patch {
    content_type: &'static str,
    pub(crate) body: Value,
    manager: String,
    force: bool,
    dry_run: bool,
    form: Form,
}

impl Patch {
    const APPLY: &str = "application/apply-patch+yaml";

    fn new(content_type: &'static str, body: Value) -> Self {
        Self {
            content_type,
            body,
            manager: String::new(),
            force: false,
            dry_run: false,
            form: Form::Whole,
        }
    }

    pub fn merge(body: Value) -> Self {
        Self::new("application/merge-patch+json", body)
    }

    pub fn json(operations: Value) -> Self {
        Self::new("application/json-patch+json", operations)
    }

    pub fn strategic(body: Value) -> Self {
        Self::new("application/strategic-merge-patch+json", body)
    }

    /// A server-side apply.
    pub fn apply(body: Value, manager: &str) -> Self {
        Self::new(Self::APPLY, body).manager(manager)
    }

    pub fn manager(self, manager: &str) -> Self {
        Self {
            manager: manager.to_owned(),
            ..self
        }
    }

    /// Lets an apply take fields from other managers.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Asks for only the metadata of the result.
    pub fn metadata_only(self) -> Self {
        self.form(Form::Metadata)
    }

    pub(crate) fn form(self, form: Form) -> Self {
        Self { form, ..self }
    }
}

impl Session {
    /// Reads an object. `None` means that the API server itself says it has no such object, or no such kind.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Value>> {
        self.get_in(Form::Whole, object).await
    }

    /// [`Session::get`] for only `metadata`.
    pub async fn get_metadata(&self, object: &ObjectRef) -> Result<Option<Value>> {
        self.get_in(Form::Metadata, object).await
    }

    pub(crate) async fn get_in(&self, form: Form, object: &ObjectRef) -> Result<Option<Value>> {
        self.if_present(object, |path| {
            Request::new(Method::GET, path, format!("read {object}")).form(form)
        })
        .await
    }

    pub async fn create(&self, object: &Value) -> Result<Value> {
        self.write(Method::POST, object, Form::Whole, false).await
    }

    /// [`Session::create`], answered with only the metadata.
    pub async fn create_quietly(&self, object: &Value) -> Result<Value> {
        self.write(Method::POST, object, Form::Metadata, false)
            .await
    }

    pub(crate) async fn create_dry(&self, object: &Value) -> Result<Value> {
        self.write(Method::POST, object, Form::Metadata, true).await
    }

    /// Replaces an object; if it has a `resourceVersion`, only that version.
    pub async fn replace(&self, object: &Value) -> Result<Value> {
        self.write(Method::PUT, object, Form::Whole, false).await
    }

    /// [`Session::replace`], answered with only the metadata.
    pub async fn replace_quietly(&self, object: &Value) -> Result<Value> {
        self.write(Method::PUT, object, Form::Metadata, false).await
    }

    async fn write(
        &self,
        method: Method,
        body: &Value,
        form: Form,
        dry_run: bool,
    ) -> Result<Value> {
        let object = ObjectRef::of(body);
        let resource = self.resource(&object.api_version, &object.kind).await?;
        let (path, action) = if method == Method::POST {
            (
                resource.collection(Some(object.namespace_or_default())),
                format!("create {object}"),
            )
        } else {
            (resource.path(&object), format!("update {object}"))
        };
        let request = Request::new(method, path, action)
            .form(form)
            .body(JSON, body)
            .dry_run(dry_run);
        Ok(resource.typed(self.json_of(&resource, &request).await?))
    }

    /// Patches an object. A field that its kind does not have is an error.
    pub async fn patch(&self, object: &ObjectRef, patch: &Patch) -> Result<Value> {
        let resource = self.resource(&object.api_version, &object.kind).await?;
        if !patch.dry_run {
            self.cluster.glances.forget(object);
        }
        let is_apply = patch.content_type == Patch::APPLY;
        let action = format!("{} {object}", if is_apply { "apply" } else { "patch" });
        let mut request = Request::new(Method::PATCH, resource.path(object), action)
            .form(patch.form)
            .body(patch.content_type, &patch.body)
            .parameter("fieldManager", &patch.manager)
            .parameter("fieldValidation", "Strict")
            .parameter("force", if is_apply && patch.force { "true" } else { "" })
            .dry_run(patch.dry_run);
        if is_apply {
            request.escape_for_yaml();
        }
        Ok(resource.typed(self.json_of(&resource, &request).await?))
    }

    /// Asks for an object's deletion, if it exists. Its dependants follow in the background.
    pub async fn delete(&self, object: &ObjectRef) -> Result<()> {
        self.delete_if(object, &json!({})).await
    }

    /// [`Session::delete`] with preconditions, such as a `uid` or a `resourceVersion`.
    pub async fn delete_if(&self, object: &ObjectRef, preconditions: &Value) -> Result<()> {
        self.delete_with(object, preconditions, "Background")
            .await
            .map(drop)
    }

    /// Returns the object's metadata if something holds its deletion up.
    pub(crate) async fn delete_with(
        &self,
        object: &ObjectRef,
        preconditions: &Value,
        propagation: &str,
    ) -> Result<Option<Value>> {
        self.cluster.glances.forget(object);
        let options = json!({"preconditions": preconditions, "propagationPolicy": propagation});
        let request = |path| {
            Request::new(Method::DELETE, path, format!("delete {object}"))
                .form(Form::Metadata)
                .body(JSON, &options)
        };
        let answer = self.if_present(object, request).await?;
        Ok(answer.filter(|answer| answer["metadata"]["deletionTimestamp"].is_string()))
    }

    /// The last lines of a container's log.
    pub async fn pod_log(
        &self,
        namespace: &str,
        pod: &str,
        container: Option<&str>,
        tail_lines: u32,
    ) -> Result<String> {
        const MOST_BYTES: &str = "1048576";
        let path = format!(
            "/api/v1/namespaces/{}/pods/{}/log",
            escape(namespace),
            escape(pod)
        );
        let request = Request::new(
            Method::GET,
            path,
            format!("read the log of Pod {namespace}/{pod}"),
        )
        .accept("*/*")
        .parameter("container", container.unwrap_or_default())
        .parameter("tailLines", &tail_lines.to_string())
        .parameter("limitBytes", MOST_BYTES);
        // A log is not worth waiting for a node that does not answer.
        let log = self.with_timeout(Duration::ZERO).bytes(&request).await?;
        Ok(String::from_utf8_lossy(&log).into_owned())
    }

    /// Sends a request for an object through whichever version of its API is served. `None` if it does not exist.
    async fn if_present(
        &self,
        object: &ObjectRef,
        request: impl Fn(String) -> Request,
    ) -> Result<Option<Value>> {
        let request = &request;
        let through = |api_version: String| async move {
            let resource = self.resource(&api_version, &object.kind).await?;
            Ok::<_, Error>(
                resource.typed(
                    self.json_of(&resource, &request(resource.path(object)))
                        .await?,
                ),
            )
        };
        let answer = match through(object.api_version.clone()).await {
            Err(Error::UnknownKind {
                served: Some(served),
                ..
            }) => through(served).await,
            answer => answer,
        };
        match answer {
            Err(Error::UnknownKind { served: None, .. }) => Ok(None),
            Err(Error::Refused { status, .. })
                if status.code == 404 && !status.is_unknown_path() =>
            {
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    /// Sends a request for a resource. A 404 for the URL itself may be a proxy's, so discovery has to confirm it.
    pub(super) async fn json_of(&self, resource: &Resource, request: &Request) -> Result<Value> {
        // In a control plane of several servers, one may learn of a new kind a moment after another.
        let patient = self.with_timeout(Duration::from_secs(5));
        let mut backoff = Backoff::default();
        loop {
            match self.json(request).await {
                Err(error) if error.is_unknown_path() => {
                    self.confirm_served(&resource.api_version, &resource.kind)
                        .await?;
                    if !backoff.pause(&patient).await? {
                        return Err(Error::NotKubernetes {
                            action: request.action.clone(),
                            code: 404,
                        });
                    }
                }
                answer => return answer,
            }
        }
    }
}
