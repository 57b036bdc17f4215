//! Creates, replaces, patches and deletes single objects. Each write takes its object out of the read cache.

use http::{HeaderValue, header::CONTENT_TYPE};
use kube::{
    api::{DeleteParams, PatchParams, PostParams, PropagationPolicy},
    core::request::Error as BuildError,
};
use serde_json::Value;

use super::Session;
use crate::request::{HttpRequest, Request};
use crate::{Form, LiveObject, ObjectRef, Result};

/// A change to an object.
#[derive(Clone, Copy)]
pub enum Patch<'a> {
    /// A server-side apply, which needs [`WriteOptions::manager`].
    Apply(&'a Value),
    Merge(&'a Value),
    Json(&'a Value),
    Strategic(&'a Value),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions<'a> {
    /// The field manager. Without one, the server derives it from the user agent.
    pub manager: Option<&'a str>,
    /// Lets an apply take fields from other managers.
    pub force: bool,
    pub dry_run: bool,
    /// How much of the written object the server returns.
    pub form: Form,
    /// Makes a field that the kind does not have a warning. Otherwise it is an error.
    pub drops_unknown_fields: bool,
}

impl WriteOptions<'_> {
    pub fn metadata_only() -> Self {
        Self {
            form: Form::Metadata,
            ..Self::default()
        }
    }

    fn post_params(self) -> PostParams {
        PostParams {
            dry_run: self.dry_run,
            field_manager: self.manager.map(str::to_owned),
        }
    }

    /// kube has this parameter only for patches.
    fn add_field_validation(self, mut request: HttpRequest) -> Result<HttpRequest, BuildError> {
        let directive = if self.drops_unknown_fields {
            "Warn"
        } else {
            "Strict"
        };
        let uri = http::Uri::try_from(format!("{}&fieldValidation={directive}", request.uri()));
        *request.uri_mut() = uri.map_err(|error| BuildError::BuildRequest(error.into()))?;
        Ok(request)
    }
}

impl Session {
    pub async fn create(&self, body: &Value, options: WriteOptions<'_>) -> Result<LiveObject> {
        self.write("create", &ObjectRef::of(body), options, |requests| {
            requests.create(&options.post_params(), to_bytes(body)?)
        })
        .await
    }

    /// Posts to a subresource, such as a service account's `token`. An absent object gives `None`.
    pub async fn create_subresource(
        &self,
        object: &ObjectRef,
        subresource: &str,
        body: &Value,
    ) -> Result<Option<LiveObject>> {
        self.send_if_present(object, |requests| {
            let built = to_bytes(body).and_then(|body| {
                requests.create_subresource(subresource, &object.name, &PostParams::default(), body)
            });
            let action = format!("create a {subresource} for {object}");
            Request::new(action, Form::Whole.accept(), built)
        })
        .await
    }

    /// Replaces an object. If `body` has a `resourceVersion`, only that version is replaced.
    pub async fn replace(&self, body: &Value, options: WriteOptions<'_>) -> Result<LiveObject> {
        let object = ObjectRef::of(body);
        self.write("update", &object, options, |requests| {
            requests.replace(&object.name, &options.post_params(), to_bytes(body)?)
        })
        .await
    }

    pub async fn patch(
        &self,
        object: &ObjectRef,
        patch: Patch<'_>,
        options: WriteOptions<'_>,
    ) -> Result<LiveObject> {
        let (verb, encoded) = match patch {
            Patch::Apply(body) => ("apply", kube::api::Patch::Apply(body)),
            Patch::Merge(body) | Patch::Json(body) => ("patch", kube::api::Patch::Merge(body)),
            Patch::Strategic(body) => ("patch", kube::api::Patch::Strategic(body)),
        };
        let params = PatchParams {
            dry_run: options.dry_run,
            force: options.force && matches!(patch, Patch::Apply(_)),
            field_manager: options.manager.map(str::to_owned),
            field_validation: None,
        };
        self.write(verb, object, options, |requests| {
            let mut request = requests.patch(&object.name, &params, &encoded)?;
            match patch {
                Patch::Apply(_) => request = request.map(escape_for_yaml),
                Patch::Json(_) => {
                    let content_type = HeaderValue::from_static("application/json-patch+json");
                    request.headers_mut().insert(CONTENT_TYPE, content_type);
                }
                Patch::Merge(_) | Patch::Strategic(_) => {}
            }
            Ok(request)
        })
        .await
    }

    /// Deletes an object, if it exists, and returns its metadata if it is still terminating.
    ///
    /// Without a propagation policy its dependants are deleted in the background, as with kubectl.
    pub async fn delete(
        &self,
        object: &ObjectRef,
        params: &DeleteParams,
    ) -> Result<Option<LiveObject>> {
        let mut params = params.clone();
        params
            .propagation_policy
            .get_or_insert(PropagationPolicy::Background);
        self.cache().forget(object);
        // A deletion can take other objects with it, such as the contents of a namespace.
        self.cache().clear();
        let answer = self.send_if_present(object, |requests| {
            let built = requests.delete(&object.name, &params);
            Request::new(format!("delete {object}"), Form::Metadata.accept(), built)
        });
        Ok(answer.await?.filter(LiveObject::is_terminating))
    }

    async fn write(
        &self,
        verb: &str,
        object: &ObjectRef,
        options: WriteOptions<'_>,
        builder: impl FnOnce(kube::core::Request) -> Result<HttpRequest, BuildError>,
    ) -> Result<LiveObject> {
        if !options.dry_run {
            self.cache().forget(object);
        }
        self.send_for(object, |requests| {
            let built = builder(requests).and_then(|request| options.add_field_validation(request));
            Request::new(format!("{verb} {object}"), options.form.accept(), built)
        })
        .await
    }
}

fn to_bytes(body: &Value) -> Result<Vec<u8>, BuildError> {
    serde_json::to_vec(body).map_err(BuildError::SerializeBody)
}

/// The server reads an apply's JSON as YAML, which refuses some raw characters and takes others for line breaks.
fn escape_for_yaml(json: Vec<u8>) -> Vec<u8> {
    let is_special = |c| {
        ('\u{7f}'..='\u{9f}').contains(&c) || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c)
    };
    if json.iter().all(|byte| *byte < 0x7f) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for c in String::from_utf8_lossy(&json).chars() {
        if is_special(c) {
            escaped.extend([r"\u", &format!("{:04x}", u32::from(c))]);
        } else {
            escaped.push(c);
        }
    }
    escaped.into_bytes()
}
