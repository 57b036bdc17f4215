//! Finds one object, at once or when it meets some conditions.

use std::time::Duration;

use anyhow::{Context, Result};
use kube_client::{LiveObject, ObjectRef};
use kube_ops::Condition;
use protocol::Model;
use serde_json::Value;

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
    /// The seconds to spend waiting and retrying.
    #[attribute(default = 300, range = 1..)]
    timeout: u64,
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
    /// With no conditions, the object must be there already.
    pub(crate) async fn find(
        &self,
        call: &Call,
        api_version: &str,
        kind: &str,
        conditions: &[Condition],
    ) -> Result<Value> {
        let session = call
            .provider()
            .cluster()?
            .session(call.cancel().clone(), Duration::from_secs(self.timeout));
        let object = ObjectRef::new(
            api_version,
            kind,
            self.metadata.namespace.as_deref(),
            &self.metadata.name,
        );
        let found = if conditions.is_empty() {
            session.get(&object).await.map_err(kube_ops::Error::from)
        } else {
            kube_ops::wait_for(&session, &object, conditions)
                .await
                .map(Some)
        };
        let found = found.map_err(|error| explain(&object, error.summary(), &error, None))?;
        let found = found.as_ref().map(LiveObject::json).cloned();
        found.with_context(|| {
            format!(
                "{object} does not exist\nCheck its API version, kind, name and namespace. If something \
                 has yet to create it, set `wait = true`, or add `depends_on`."
            )
        })
    }
}
