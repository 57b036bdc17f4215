//! `windlass_chall_manager`.

mod arguments;
mod changes;
mod checks;
mod claim;
mod import;
mod objects;
mod values;

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use futures::try_join;
use kube_ops::{Error, Object, ObjectRef, Session};
use protocol::{Model, Partial, Plan, Report};
use serde::{Deserialize, Serialize};

pub(crate) use arguments::ChallManager;

use self::objects::{CILIUM_KIND, CILIUM_VERSION, ETCD_PASSWORD_KEY, Installation};
use crate::arguments::decode_text;
use crate::kinds::object_set::{Adopted, Component, Deployed, Remote};

#[derive(Model, Default)]
pub(crate) struct Access {
    /// The API's address within the cluster, as `host:port`. gRPC and HTTP share it.
    endpoint: String,
    /// The node port, with `expose`.
    exposed_port: Option<i64>,
    /// The labels that select the service's pods, for your own policies. They outlast an upgrade.
    pod_labels: BTreeMap<String, String>,
    /// The service's namespace.
    namespace: String,
    /// The namespace where challenge instances run.
    target_namespace: String,
    /// The password of etcd's `root` user, which is generated once.
    #[attribute(sensitive, stable)]
    etcd_password: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    etcd_password: String,
    has_cilium: bool,
}

impl Component for ChallManager {
    const NAME: &'static str = "windlass_chall_manager";
    const NOUN: &'static str = "Chall-Manager";

    type Outputs = Access;
    type Facts = Facts;

    fn id(&self) -> Result<String> {
        Ok(format!("{}/{}", self.service_namespace(), self.name))
    }

    fn objects(&self, facts: &Facts) -> Result<Vec<Object>> {
        let installation = Installation {
            arguments: self,
            etcd_password: &facts.etcd_password,
            has_cilium: facts.has_cilium,
        };
        let mut objects = installation.service_objects()?;
        if !self.has_remote_target() {
            objects.extend(self.target_objects()?);
        }
        Ok(objects)
    }

    fn remote(&self, _: &Facts) -> Result<Option<Remote>> {
        let remote = || {
            Ok(Remote {
                kubeconfig: self.kubeconfig.clone(),
                objects: self.target_objects()?,
            })
        };
        self.has_remote_target().then(remote).transpose()
    }

    async fn gather(&self, session: &Session, known: Facts) -> Result<Facts> {
        let has_cilium = async {
            Ok(self.depends_on_cilium() && session.serves(CILIUM_VERSION, CILIUM_KIND).await?)
        };
        let (etcd_password, has_cilium) =
            try_join!(self.etcd_password(session, known.etcd_password), has_cilium)?;
        Ok(Facts {
            etcd_password,
            has_cilium,
        })
    }

    async fn outputs(&self, session: &Session, facts: &Facts) -> Result<Access> {
        let mut access = Access {
            etcd_password: facts.etcd_password.clone(),
            ..self.addresses()
        };
        if self.expose {
            let service = session
                .get(&self.reference("Service", &self.exposed_service_name()))
                .await?;
            access.exposed_port =
                service.and_then(|service| service["spec"]["ports"][0]["nodePort"].as_i64());
        }
        Ok(access)
    }

    async fn dead_end(&self, session: &Session) -> Option<Error> {
        self.refusal_to_share(session).await
    }

    async fn hint(&self, session: &Session, error: &Error) -> Option<String> {
        let is_about_claim =
            matches!(error, Error::NotReady { object, .. } if object.name == self.claim_name());
        if !is_about_claim && !error.is_timeout() {
            return None;
        }
        self.advice_on_unbound(&self.unbound_claim(session).await?)
    }

    fn validate(config: &Partial<Self>, report: &Report) -> Result<()> {
        checks::check(config, report);
        Ok(())
    }

    fn plan(plan: &mut Plan<Deployed<Self>>, report: &Report) -> Result<()> {
        changes::plan(plan, report)
    }

    async fn import(session: &Session, id: &str) -> Result<Adopted<Self>> {
        Ok(Adopted {
            arguments: import::installation(session, id).await?,
            managers: Vec::new(),
        })
    }
}

impl ChallManager {
    /// The outputs that follow from `name` and `namespace` alone.
    fn addresses(&self) -> Access {
        Access {
            endpoint: self.endpoint(),
            pod_labels: self.pod_labels(),
            namespace: self.service_namespace(),
            target_namespace: self.target_namespace(),
            ..Access::default()
        }
    }

    /// An installation with these two arguments, and the others at their defaults.
    fn bare(name: &str, namespace: Option<&str>) -> Result<Self> {
        protocol::Object::from_json(serde_json::json!({ "name": name, "namespace": namespace }))
    }

    fn reference(&self, kind: &str, name: &str) -> ObjectRef {
        ObjectRef::new("v1", kind, Some(&self.service_namespace()), name)
    }

    /// A create that failed saved no state, but its etcd already has the password in its Secret.
    async fn etcd_password(&self, session: &Session, known: String) -> Result<String> {
        if !known.is_empty() {
            return Ok(known);
        }
        if let Some(stored) = self.stored_credential(session, ETCD_PASSWORD_KEY).await? {
            return Ok(stored);
        }
        let mut random = [0; 16];
        aws_lc_rs::rand::fill(&mut random)
            .map_err(|_| anyhow!("The system gave no random bytes for etcd's password"))?;
        Ok(hex::encode(random))
    }

    async fn stored_credential(&self, session: &Session, key: &str) -> Result<Option<String>> {
        let secret = session
            .get(&self.reference("Secret", &self.secret_name()))
            .await?;
        Ok(secret.and_then(|secret| decode_text(secret["data"][key].as_str()?)))
    }
}

#[cfg(test)]
mod tests;
