//! Finds one object, at once or when it meets some conditions.

use anyhow::{Context, Result};
use kube_client::{LiveObject, ObjectRef};
use kube_ops::Condition;
use protocol::Model;
use serde_json::Value;

use crate::arguments::ReadTimeout;
use crate::lifecycle::explain;
use crate::provider::Call;
use crate::validated::{DnsLabel, not_empty};

#[derive(Model)]
pub(crate) struct Lookup {
    /// Which object to read.
    metadata: Name,
    /// Waits until the object exists and is ready. Without it, a missing object is an error.
    #[attribute(default)]
    pub wait: bool,
    #[attribute(flatten)]
    timeout: ReadTimeout,
}

#[derive(Model)]
pub(crate) struct Name {
    /// The object's name.
    #[attribute(validate = not_empty)]
    name: String,
    /// The object's namespace. Without it, `default`; a cluster-scoped object has none.
    namespace: Option<DnsLabel>,
}

impl Lookup {
    pub(crate) fn reference(&self, api_version: &str, kind: &str) -> ObjectRef {
        let Name { name, namespace } = &self.metadata;
        ObjectRef::new(api_version, kind, namespace.as_deref(), name)
    }

    /// With no conditions, the object must be there already.
    pub(crate) async fn find(
        &self,
        call: &Call,
        object: &ObjectRef,
        conditions: &[Condition],
    ) -> Result<Value> {
        self.try_find(call, object, conditions).await?.with_context(|| {
            format!(
                "{object} does not exist\nCheck its API version, kind, name and namespace. If something \
                 has yet to create it, set `wait = true`, or add `depends_on`."
            )
        })
    }

    /// Returns `None` if there are no conditions, and the API server has no such object or no such kind.
    pub(crate) async fn try_find(
        &self,
        call: &Call,
        object: &ObjectRef,
        conditions: &[Condition],
    ) -> Result<Option<Value>> {
        let session = self.timeout.session(call)?;
        let found = if conditions.is_empty() {
            session.get(object).await.map_err(kube_ops::Error::from)
        } else {
            kube_ops::wait_for(&session, object, conditions)
                .await
                .map(Some)
        };
        let found = found.map_err(|error| explain(object, error.summary(), &error, None))?;
        Ok(found.as_ref().map(LiveObject::json).cloned())
    }
}
