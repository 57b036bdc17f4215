//! `windlass_chall_manager`.

mod arguments;
mod changes;
mod checks;
mod claim;
mod import;
mod kubeconfig;
mod objects;
mod values;

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use futures::try_join;
use kube_client::{Freshness, ObjectRef, Session};
use kube_ops::{Error, Object};
use protocol::{Model, Partial, Plan, Report};
use serde::{Deserialize, Serialize};

pub(crate) use arguments::ChallManager;

use self::objects::{CILIUM_KIND, CILIUM_VERSION, ETCD_PASSWORD_KEY, Installation};
use crate::arguments::decode_text;
use crate::kinds::object_set::{self, Adopted, Component, Objects, Remote, Settings};
use crate::lifecycle::Prior;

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
    /// The storage class that the claim has, also if the cluster chose it.
    claim_storage_class: Option<String>,
    /// The size that the claim asks for. It exceeds `pvc_storage_size` if someone has grown the claim.
    claim_size: Option<String>,
    /// The password of etcd's `root` user, which is generated once.
    #[attribute(sensitive, stable)]
    etcd_password: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    etcd_password: String,
    /// Whether a container can be told to sleep before it is stopped, as it can since Kubernetes 1.30.
    #[serde(default)]
    has_sleep_action: bool,
    has_cilium: bool,
    /// The class that an earlier `pvc_storage_class` gave the claim, from which it cannot be removed.
    #[serde(default)]
    claim_class: Option<String>,
}

impl object_set::Facts<ChallManager> for Facts {
    fn alternatives() -> Vec<Self> {
        vec![Self {
            has_cilium: true,
            ..Self::default()
        }]
    }

    async fn gather(&mut self, arguments: &ChallManager, session: &Session) -> Result<()> {
        self.has_sleep_action =
            arguments.etcd_members().is_some() && has_sleep_action(session).await?;
        let has_cilium = async {
            Ok(arguments.depends_on_cilium()
                && session
                    .discovery()
                    .serves(CILIUM_VERSION, CILIUM_KIND)
                    .await?)
        };
        (self.etcd_password, self.has_cilium, self.claim_class) = try_join!(
            arguments.etcd_password(session, self.etcd_password.clone()),
            has_cilium,
            arguments.class_to_keep(session)
        )?;
        Ok(())
    }
}

async fn has_sleep_action(session: &Session) -> Result<bool> {
    let version = session.discovery().version(Freshness::Cached).await?;
    let version = go_semver::Version::parse(&version.git_version);
    Ok(version.is_ok_and(|version| (version.major(), version.minor()) >= (1, 30)))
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
            has_sleep_action: facts.has_sleep_action,
            has_cilium: facts.has_cilium,
            claim_class: self
                .pvc_storage_class
                .get()
                .or(facts.claim_class.as_deref()),
        };
        let mut objects = installation.service_objects()?;
        if !self.has_remote_target() {
            objects.extend(self.target_objects()?);
        }
        Ok(objects)
    }

    fn settings(&self) -> Result<Settings> {
        let remote = || {
            anyhow::Ok(Remote {
                kubeconfig: self.kubeconfig.clone(),
                objects: self.target_objects()?,
            })
        };
        Ok(Settings {
            remote: self.has_remote_target().then(remote).transpose()?,
            // An etcd cluster of another size takes over, and the old one holds nothing but locks.
            is_disposable: |object| object.is("apps", "StatefulSet"),
            early_failure: self.watch_for_refusal_to_share(),
            ..Settings::default()
        })
    }

    /// A new etcd comes first, since the service is stopped before it moves there.
    fn prerequisites(&self, previous: &Self) -> Option<fn(&ObjectRef) -> bool> {
        let has_new_etcd = self
            .etcd_members()
            .is_some_and(|members| Some(members) != previous.etcd_members());
        has_new_etcd.then_some(|object| {
            !matches!(
                &*object.kind,
                "Deployment" | "CronJob" | "PersistentVolumeClaim"
            )
        })
    }

    async fn outputs(&self, session: &Session, facts: &Facts) -> Result<Access> {
        let (service, claim) = (
            self.reference("Service", &self.exposed_service_name()),
            self.claim_reference(),
        );
        let service = async {
            if self.expose {
                session.get(&service).await
            } else {
                Ok(None)
            }
        };
        let (service, claim) = try_join!(service, session.get(&claim))?;
        let of_claim = |pointer| {
            Some(
                claim
                    .as_ref()?
                    .json()
                    .pointer(pointer)?
                    .as_str()?
                    .to_owned(),
            )
        };
        Ok(Access {
            exposed_port: service
                .and_then(|service| service["spec"]["ports"][0]["nodePort"].as_i64()),
            claim_storage_class: of_claim("/spec/storageClassName"),
            claim_size: of_claim("/spec/resources/requests/storage"),
            etcd_password: facts.etcd_password.clone(),
            ..self.addresses()
        })
    }

    async fn hint(&self, session: &Session, error: &Error) -> Option<String> {
        let is_about_claim =
            matches!(error, Error::NotReady { object, .. } if object.name == self.claim_name());
        if !is_about_claim && !error.is_timeout() {
            return None;
        }
        self.advice_on_unbound(
            claim::if_unbound(session, &self.claim_reference())
                .await?
                .json(),
        )
    }

    fn validate(config: &Partial<Self>, report: &Report) -> Result<()> {
        checks::check(config, report);
        Ok(())
    }

    fn plan(
        plan: &mut Plan<'_, Self, Access>,
        prior: Option<Prior<'_, Objects<Self>>>,
        report: &Report,
    ) -> Result<()> {
        changes::plan(plan, prior, report)
    }

    async fn import(session: &Session, id: &str) -> Result<Adopted<Self>> {
        Ok(Adopted::new(
            Box::pin(import::installation(session, id)).await?,
            Vec::new(),
        ))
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
