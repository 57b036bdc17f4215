//! Lists objects.

use kube::api::{ListParams, WatchParams};

use super::{Session, get::live_object};
use crate::{
    Result,
    discovery::Resource,
    json::text,
    object::{Form, LiveObject, ObjectRef},
    request::Request,
};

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

    pub fn namespace(self, namespace: &str) -> Self {
        Self {
            namespace: non_empty(namespace),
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
            labels: non_empty(selector),
            ..self
        }
    }

    /// Adds a field selector, such as `status.phase=Running`.
    pub fn fields(self, selector: &str) -> Self {
        Self {
            fields: non_empty(selector),
            ..self
        }
    }

    pub fn metadata_only(self) -> Self {
        Self {
            form: Form::Metadata,
            ..self
        }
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

    pub(super) fn watch_request(&self, resource: &Resource, resource_version: &str) -> Request {
        let params = WatchParams {
            label_selector: self.labels.clone(),
            field_selector: self.field_selector(),
            ..WatchParams::default()
        };
        let built = resource
            .requests(self.namespace.as_deref())
            .watch(&params, resource_version);
        Request::new(
            format!("watch {}", self.describe()),
            self.form.accept(),
            built,
        )
    }

    fn field_selector(&self) -> Option<String> {
        let name = self.name.iter().map(|name| {
            let escaped = name
                .replace('\\', r"\\")
                .replace(',', r"\,")
                .replace('=', r"\=");
            format!("metadata.name={escaped}")
        });
        non_empty(
            &name
                .chain(self.fields.clone())
                .collect::<Vec<_>>()
                .join(","),
        )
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
        let request = Request::new(
            format!("list {}", query.describe()),
            query.form.accept_list(),
            built,
        );
        let mut list = self.send(&resource, &request).await?;
        let items = list["items"]
            .as_array_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        Ok(Page {
            objects: items
                .into_iter()
                .map(|item| live_object(&resource, item))
                .collect::<Result<_>>()?,
            resource_version: text(&list["metadata"]["resourceVersion"]).to_owned(),
            continue_token: non_empty(text(&list["metadata"]["continue"])),
        })
    }
}
