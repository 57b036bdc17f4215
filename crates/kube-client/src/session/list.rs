//! Lists objects.

use std::time::Duration;

use kube::api::{ListParams, WatchParams};

use super::{Session, get::live_object};
use crate::{Form, LiveObject, ObjectRef, Resource, Result, json::text, request::Request};

const PAGE_SIZE: u32 = 500;

/// Selects objects of one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Query {
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) form: Form,
    namespace: Option<String>,
    name: Option<String>,
    labels: Option<String>,
    fields: Option<String>,
}

/// Some of the objects that a query selects.
pub(super) struct Page {
    pub(super) objects: Vec<LiveObject>,
    /// A watch that starts at this version misses no later change.
    pub(super) resource_version: String,
    /// The last page has none.
    pub(super) continue_token: Option<String>,
}

impl Query {
    /// Every object of a kind, in every namespace.
    pub fn new(api_version: &str, kind: &str) -> Self {
        Self {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            ..Self::default()
        }
    }

    /// The objects of the same kind as `object`, in its namespace.
    pub fn beside(object: &ObjectRef) -> Self {
        Self {
            namespace: object.namespace.clone(),
            ..Self::new(&object.api_version, &object.kind)
        }
    }

    pub fn namespace(mut self, namespace: &str) -> Self {
        self.namespace = non_empty(namespace);
        self
    }

    pub fn name(mut self, name: &str) -> Self {
        self.name = Some(name.to_owned());
        self
    }

    /// Adds a label selector, such as `app=web,tier!=cache`.
    pub fn labels(mut self, selector: &str) -> Self {
        self.labels = non_empty(selector);
        self
    }

    /// Adds a field selector, such as `status.phase=Running`.
    pub fn fields(mut self, selector: &str) -> Self {
        self.fields = non_empty(selector);
        self
    }

    pub fn metadata_only(mut self) -> Self {
        self.form = Form::Metadata;
        self
    }

    /// The one object that is selected, if the query has a name.
    pub(super) fn object(&self) -> Option<ObjectRef> {
        let name = self.name.as_deref()?;
        Some(ObjectRef::new(
            &self.api_version,
            &self.kind,
            self.namespace.as_deref(),
            name,
        ))
    }

    pub(super) fn describe(&self) -> String {
        match (self.object(), &self.namespace) {
            (Some(object), _) => object.to_string(),
            (None, Some(namespace)) => format!("the {} objects in {namespace}", self.kind),
            (None, None) => format!("the {} objects", self.kind),
        }
    }

    pub(super) fn watch_request(&self, resource: &Resource, version: &str) -> Result<Request> {
        let params = WatchParams {
            label_selector: self.labels.clone(),
            field_selector: self.field_selector(),
            ..WatchParams::default()
        };
        let requests = resource.requests(self.namespace.as_deref());
        let action = format!("watch {}", self.describe());
        Request::new(action, self.form.accept(), requests.watch(&params, version))
    }

    fn field_selector(&self) -> Option<String> {
        let name = self.name.iter().map(|name| {
            let escaped = name
                .replace('\\', r"\\")
                .replace(',', r"\,")
                .replace('=', r"\=");
            format!("metadata.name={escaped}")
        });
        let selectors: Vec<_> = name.chain(self.fields.clone()).collect();
        non_empty(&selectors.join(","))
    }
}

fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

impl Session {
    /// Every object that `query` selects.
    pub async fn list(&self, query: &Query) -> Result<Vec<LiveObject>> {
        Ok(self.list_pages(query).await?.objects)
    }

    /// Like [`Session::list`], with no retry. A kind that cannot or may not be listed has no objects.
    pub async fn list_if_possible(&self, query: &Query) -> Result<Vec<LiveObject>> {
        match self.with_timeout(Duration::ZERO).list(query).await {
            Err(error) if !error.is_cancelled() => {
                tracing::debug!(%error, "a kind was left out of a search");
                Ok(Vec::new())
            }
            listed => listed,
        }
    }

    /// Joins all pages into one.
    pub(super) async fn list_pages(&self, query: &Query) -> Result<Page> {
        let mut all = self.list_page(query, PAGE_SIZE, None).await?;
        while all.continue_token.is_some() {
            let page = self.list_page(query, PAGE_SIZE, all.continue_token).await?;
            all.objects.extend(page.objects);
            all.continue_token = page.continue_token;
        }
        Ok(all)
    }

    pub(super) async fn list_page(
        &self,
        query: &Query,
        limit: u32,
        continue_token: Option<String>,
    ) -> Result<Page> {
        let resource = self
            .discovery()
            .resource(&query.api_version, &query.kind)
            .await?;
        let params = ListParams {
            label_selector: query.labels.clone(),
            field_selector: query.field_selector(),
            limit: Some(limit),
            continue_token,
            ..ListParams::default()
        };
        let built = resource.requests(query.namespace.as_deref()).list(&params);
        let action = format!("list {}", query.describe());
        let request = Request::new(action, query.form.accept_list(), built)?;
        let mut list = self.send(&resource, &request).await?;
        let items = list["items"].as_array_mut().into_iter().flatten();
        let objects = items.map(|item| live_object(&resource, item.take()));
        Ok(Page {
            objects: objects.collect::<Result<_>>()?,
            resource_version: text(&list["metadata"]["resourceVersion"]).to_owned(),
            continue_token: non_empty(text(&list["metadata"]["continue"])),
        })
    }
}
