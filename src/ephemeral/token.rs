//! The ephemeral resource `windlass_token`.

use anyhow::{Context, Result};
use kube_client::ObjectRef;
use protocol::{DataSource, Model};
use serde_json::json;

use crate::arguments::ReadTimeout;
use crate::lifecycle::explain;
use crate::provider::{Call, Windlass};
use crate::validated::{DnsLabel, DnsName};

/// Asks for a short-lived token of a service account, as `kubectl create token` does. The token reaches neither the plan
/// nor the state.
///
/// The plan and the apply each get a new one. Kubernetes cannot revoke a token, so it stays valid until it expires or
/// the account is deleted.
#[derive(Model)]
pub(crate) struct Token {
    /// The service account's name.
    service_account: DnsName,
    /// Its namespace.
    #[attribute(default = "default")]
    namespace: DnsLabel,
    /// Whom the token is meant for. Without it, the API server.
    #[attribute(optional)]
    audiences: Vec<String>,
    /// The token's lifetime in seconds. The API server may grant less.
    #[attribute(default = 3600, range = 600..)]
    expiration_seconds: u32,
    #[attribute(flatten)]
    timeout: ReadTimeout,
}

#[derive(Model)]
pub(crate) struct Issued {
    /// The token.
    #[attribute(sensitive)]
    token: String,
    /// When it expires, in RFC 3339 form.
    expires_at: String,
}

impl DataSource for Token {
    type Provider = Windlass;
    type Arguments = Self;
    type Outputs = Issued;

    const NAME: &'static str = "windlass_token";

    async fn read(call: &Call, arguments: Self) -> Result<Issued> {
        let (namespace, name) = (&*arguments.namespace, &*arguments.service_account);
        let account = ObjectRef::new("v1", "ServiceAccount", Some(namespace), name);
        let request = json!({
            "apiVersion": "authentication.k8s.io/v1",
            "kind": "TokenRequest",
            "spec": {"audiences": arguments.audiences, "expirationSeconds": arguments.expiration_seconds},
        });
        let session = arguments.timeout.session(call)?;
        let answer = session
            .create_subresource(&account, "token", &request)
            .await
            .map_err(|error| explain(&account, "was given no token", error, None))?;
        let answer = answer.with_context(|| {
            format!(
                "{account} does not exist\nCheck its name and namespace. If the same apply creates it, add \
                 `depends_on` in OpenTofu. In Terraform, take `service_account` from a value that is unknown until then."
            )
        })?;
        let field = |name: &str| {
            let text = answer["status"][name].as_str().map(str::to_owned);
            text.with_context(|| {
                format!(
                    "{account} was given no token\nThe API server's answer has no `status.{name}`."
                )
            })
        };
        Ok(Issued {
            token: field("token")?,
            expires_at: field("expirationTimestamp")?,
        })
    }
}
