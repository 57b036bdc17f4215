use std::sync::Arc;

use kube_ops::Object;
use tokio_util::sync::CancellationToken;

use crate::manifest::Manifest;
use crate::render_cache::RenderCache;
use crate::storage::{StoredHook, secrets_in};

pub type SecretListener = Arc<dyn Fn(&str) + Send + Sync>;
/// Takes a kind, a namespace and a name.
pub type NameListener = Arc<dyn Fn(&str, Option<&str>, &str) + Send + Sync>;

/// The caller's side of one call.
#[derive(Clone, Default)]
pub struct Call {
    pub cancel: CancellationToken,
    /// This is told each Secret's data and each write-only value read from a record, before an error can quote it.
    pub on_secret: Option<SecretListener>,
    /// This is told the chart and each object that a message may name, so that redaction can leave those names whole.
    pub on_name: Option<NameListener>,
    pub render_cache: Arc<RenderCache>,
}

impl Call {
    pub(crate) fn report_secrets_and_names(&self, manifest: &Manifest, hooks: &[StoredHook]) {
        let secrets = secrets_in(manifest, hooks);
        for secret in secrets.iter().flat_map(Object::secret_values) {
            self.report_secret(&secret);
        }
        for object in manifest.iter() {
            self.report_name(object.kind(), object.namespace(), object.name());
        }
        for hook in hooks {
            self.report_name(&hook.kind, None, &hook.name);
        }
    }

    pub(crate) fn report_name(&self, kind: &str, namespace: Option<&str>, name: &str) {
        if let Some(listener) = &self.on_name {
            listener(kind, namespace, name);
        }
    }

    pub(crate) fn report_secret(&self, secret: &str) {
        if let Some(listener) = &self.on_secret {
            listener(secret);
        }
    }
}
