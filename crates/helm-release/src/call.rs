use std::sync::Arc;

use kube_ops::Object;
use tokio_util::sync::CancellationToken;

use crate::manifest::Manifest;
use crate::render_cache::RenderCache;
use crate::storage::{StoredHook, secrets_in};

pub type SecretListener = Arc<dyn Fn(&str) + Send + Sync>;

/// The caller's side of one call.
#[derive(Clone, Default)]
pub struct Call {
    pub cancel: CancellationToken,
    /// This is told each Secret's data and each write-only value read from a record, before an error can quote it.
    pub on_secret: Option<SecretListener>,
    pub render_cache: Arc<RenderCache>,
}

impl Call {
    pub(crate) fn report_secrets_in(&self, manifest: &Manifest, hooks: &[StoredHook]) {
        let secrets = secrets_in(manifest, hooks);
        for secret in secrets.iter().flat_map(Object::secret_values) {
            self.report_secret(&secret);
        }
    }

    pub(crate) fn report_secret(&self, secret: &str) {
        if let Some(listener) = &self.on_secret {
            listener(secret);
        }
    }
}
