//! The arguments that select objects of one kind.

use kube_client::Query;
use protocol::Model;

use crate::validated::{DnsLabel, not_empty};

#[derive(Model)]
pub(crate) struct Selection {
    /// The objects' API version, such as `apps/v1`.
    #[attribute(validate = not_empty)]
    api_version: String,
    /// The objects' kind.
    #[attribute(validate = not_empty)]
    kind: String,
    /// The objects' namespace. Without it, every namespace.
    namespace: Option<DnsLabel>,
    /// Selects by label, as `kubectl get --selector` does: `app=web,tier in (front,back)`.
    #[attribute(optional)]
    label_selector: String,
    /// Selects by field, as `kubectl get --field-selector` does: `status.phase=Running`.
    #[attribute(optional)]
    field_selector: String,
}

impl Selection {
    pub(crate) fn query(&self) -> Query {
        Query::new(&self.api_version, &self.kind)
            .namespace(self.namespace.as_deref().unwrap_or_default())
            .labels(&self.label_selector)
            .fields(&self.field_selector)
    }

    /// The name by which errors call the objects.
    pub(crate) fn subject(&self) -> String {
        format!("The {} objects", self.kind)
    }
}
