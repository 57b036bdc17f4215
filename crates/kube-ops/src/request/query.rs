//! Listing objects.

use http::Method;
use serde_json::Value;

use super::{Form, JSON, METADATA_LIST, Request};
use crate::{ObjectRef, Result, Session, discovery::Resource, object::text};

const PAGE: usize = 500;

/// Selects objects of one kind.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Query {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(super) namespace: Option<String>,
    pub(super) name: Option<String>,
    labels: String,
    fields: String,
    pub(super) form: Form,
}

/// Some of the objects that a query selects.
pub(crate) struct Page {
    pub(crate) items: Vec<Value>,
    /// The resource version to watch from.
    pub(super) version: String,
    /// Empty on the last page.
    pub(crate) next: String,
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
    pub(crate) fn beside(object: &ObjectRef) -> Self {
        Self {
            namespace: object.namespace.clone(),
            ..Self::new(&object.api_version, &object.kind)
        }
    }

    pub fn namespace(self, namespace: &str) -> Self {
        Self {
            namespace: (!namespace.is_empty()).then(|| namespace.to_owned()),
            ..self
        }
    }

    pub fn name(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..self
        }
    }

    /// Adds a label selector, such as `app=web,tier!=cache`.
    pub fn labels(self, selector: &str) -> Self {
        Self {
            labels: selector.to_owned(),
            ..self
        }
    }

    /// Adds a field selector, such as `status.phase=Running`.
    pub fn fields(self, selector: &str) -> Self {
        Self {
            fields: selector.to_owned(),
            ..self
        }
    }

    pub fn metadata_only(self) -> Self {
        Self {
            form: Form::Metadata,
            ..self
        }
    }

    pub(crate) fn describe(&self) -> String {
        match (&self.name, &self.namespace) {
            (Some(name), namespace) => {
                ObjectRef::new("", &self.kind, namespace.as_deref(), name).to_string()
            }
            (None, Some(namespace)) => format!("the {} objects in {namespace}", self.kind),
            (None, None) => format!("the {} objects", self.kind),
        }
    }

    pub(super) fn request(&self, verb: &str, resource: &Resource) -> Request {
        let name = self
            .name
            .iter()
            .map(|name| format!("metadata.name={}", escape_selector(name)));
        let fields: Vec<_> = name
            .chain((!self.fields.is_empty()).then(|| self.fields.clone()))
            .collect();
        Request::new(
            Method::GET,
            resource.collection(self.namespace.as_deref()),
            format!("{verb} {}", self.describe()),
        )
        .parameter("labelSelector", &self.labels)
        .parameter("fieldSelector", &fields.join(","))
    }
}

fn escape_selector(value: &str) -> String {
    value
        .replace('\\', r"\\")
        .replace(',', r"\,")
        .replace('=', r"\=")
}

impl Session {
    /// Every object that `query` selects.
    pub async fn list(&self, query: &Query) -> Result<Vec<Value>> {
        Ok(self.list_all(query).await?.items)
    }

    pub(super) async fn list_all(&self, query: &Query) -> Result<Page> {
        let resource = self.resource(&query.api_version, &query.kind).await?;
        let mut all = self.page(query, &resource, PAGE, "").await?;
        while !all.next.is_empty() {
            let page = self.page(query, &resource, PAGE, &all.next).await?;
            all.items.extend(page.items);
            all.next = page.next;
        }
        Ok(all)
    }

    pub(crate) async fn page(
        &self,
        query: &Query,
        resource: &Resource,
        limit: usize,
        from: &str,
    ) -> Result<Page> {
        let request = query
            .request("list", resource)
            .accept(if query.form == Form::Metadata {
                METADATA_LIST
            } else {
                JSON
            })
            .parameter("limit", &limit.to_string())
            .parameter("continue", from);
        let mut list = self.json_of(resource, &request).await?;
        let items = match list["items"].take() {
            Value::Array(items) => items.into_iter().map(|item| resource.typed(item)).collect(),
            _ => Vec::new(),
        };
        let field = |name: &str| text(&list["metadata"][name]).to_owned();
        Ok(Page {
            items,
            version: field("resourceVersion"),
            next: field("continue"),
        })
    }
}
