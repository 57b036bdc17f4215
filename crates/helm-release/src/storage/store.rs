//! Reads and writes the records of one release.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube_ops::{ObjectRef, Patch, Query, Session};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Head, Payload, Record, Revision, Status, Strings, payload};
use crate::Error;
use crate::manifest::Manifest;

/// Where records live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Driver {
    #[default]
    Secret,
    ConfigMap,
}

impl Driver {
    fn kind(self) -> &'static str {
        match self {
            Self::Secret => "Secret",
            Self::ConfigMap => "ConfigMap",
        }
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.kind())
    }
}

#[derive(Clone)]
pub(crate) struct Store {
    pub driver: Driver,
    pub namespace: String,
    pub name: String,
}

impl Store {
    fn reference(&self, revision: u32) -> ObjectRef {
        let name = format!("sh.helm.release.v1.{}.v{revision}", self.name);
        ObjectRef::new("v1", self.driver.kind(), Some(&self.namespace), &name)
    }

    pub(crate) fn query(&self) -> Query {
        let selector = format!("owner=helm,name={}", self.name);
        Query::new("v1", self.driver.kind())
            .namespace(&self.namespace)
            .labels(&selector)
            .metadata_only()
    }

    /// The command with which a person removes a record.
    pub(crate) fn removal_command(&self, revision: u32) -> String {
        let kind = self.driver.kind().to_lowercase();
        format!(
            "kubectl delete {kind} {} --namespace {}",
            self.reference(revision).name,
            self.namespace
        )
    }

    pub(crate) fn rollback_command(&self, revision: u32) -> String {
        let driver = match self.driver {
            Driver::Secret => "",
            Driver::ConfigMap => "HELM_DRIVER=configmap ",
        };
        let Self {
            namespace, name, ..
        } = self;
        format!("{driver}helm rollback {name} {revision} --namespace {namespace}")
    }

    /// Every revision, oldest first.
    pub(crate) async fn heads(&self, session: &Session) -> Result<Vec<Head>, Error> {
        Ok(Self::heads_among(&session.list(&self.query()).await?))
    }

    pub(crate) fn heads_among(objects: &[Value]) -> Vec<Head> {
        let mut heads: Vec<_> = objects.iter().filter_map(Head::of).collect();
        heads.sort_by_key(|head| head.revision);
        heads
    }

    pub(super) async fn head(
        &self,
        session: &Session,
        revision: u32,
    ) -> Result<Option<Head>, Error> {
        Ok(session
            .get_metadata(&self.reference(revision))
            .await?
            .as_ref()
            .and_then(Head::of))
    }

    pub(crate) async fn exists(&self, session: &Session, revision: u32) -> Result<bool, Error> {
        Ok(session
            .get_metadata(&self.reference(revision))
            .await?
            .is_some())
    }

    pub(crate) async fn read(
        &self,
        session: &Session,
        revision: u32,
    ) -> Result<Option<Revision>, Error> {
        let Some(object) = session.get(&self.reference(revision)).await? else {
            return Ok(None);
        };
        let driver = self.driver;
        let decoded = tokio::task::spawn_blocking(move || decode(driver, &object)).await?;
        decoded.map(Some).map_err(|problem| Error::Unreadable {
            revision,
            problem,
            remedy: self.removal_command(revision),
        })
    }

    /// The Secret or ConfigMap for `record`. Helm looks records up by label, so these follow the payload.
    pub(super) fn object(
        &self,
        record: &Record,
        payload: Payload,
        labels: &Strings,
        annotations: &Strings,
    ) -> Value {
        let mut object = json!({
            "apiVersion": "v1",
            "kind": self.driver.kind(),
            "metadata": {
                "name": self.reference(record.version).name,
                "namespace": self.namespace,
                "labels": labels,
                "annotations": annotations,
            },
        });
        let labels = &mut object["metadata"]["labels"];
        labels["owner"] = "helm".into();
        labels["name"] = self.name.as_str().into();
        labels["status"] = record.info.status.to_string().into();
        labels["version"] = record.version.to_string().into();
        object["data"]["release"] = match self.driver {
            Driver::Secret => {
                object["type"] = "helm.sh/release.v1".into();
                BASE64_STANDARD.encode(payload.0).into()
            }
            Driver::ConfigMap => payload.0.into(),
        };
        object
    }

    /// Rewrites a record, unless it has changed since `head` was read.
    pub(super) async fn replace(
        &self,
        session: &Session,
        head: &Head,
        record: &Record,
        annotations: &Strings,
    ) -> Result<Head, Error> {
        let mut object = self.object(
            record,
            Payload::of(record).await?,
            &head.labels,
            annotations,
        );
        object["metadata"]["labels"]["modifiedAt"] =
            session.now().await?.as_second().to_string().into();
        object["metadata"]["resourceVersion"] = head.resource_version.as_str().into();
        written(&session.replace_quietly(&object).await?)
    }

    /// Sets annotations, or with null removes them, unless the record has changed since `head` was read.
    pub(super) async fn annotate(
        &self,
        session: &Session,
        head: &Head,
        annotations: &Value,
    ) -> Result<Head, Error> {
        let patch = json!({"metadata": {"resourceVersion": head.resource_version, "annotations": annotations}});
        written(
            &session
                .patch(
                    &self.reference(head.revision),
                    &Patch::merge(patch).metadata_only(),
                )
                .await?,
        )
    }

    /// Gives another operation's revision its last status. False if someone else got there first.
    pub(crate) async fn close(
        &self,
        session: &Session,
        revision: &Revision,
        status: Status,
        description: &str,
    ) -> Result<bool, Error> {
        let record = revision.record.with_status(status, description);
        match self
            .replace(session, &revision.head, &record, &Strings::new())
            .await
        {
            Ok(_) => Ok(true),
            Err(error) if error.cluster_is(|error| error.is_conflict() || error.is_not_found()) => {
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn delete(
        &self,
        session: &Session,
        revisions: impl IntoIterator<Item = u32>,
    ) -> Result<(), Error> {
        let references: Vec<_> = revisions
            .into_iter()
            .map(|revision| self.reference(revision))
            .collect();
        futures::future::try_join_all(references.iter().map(|reference| session.delete(reference)))
            .await?;
        Ok(())
    }
}

pub(super) fn written(answer: &Value) -> Result<Head, Error> {
    Head::of(answer).ok_or_else(|| {
        Error::Internal("the API server stored a record without its labels".to_owned())
    })
}

fn decode(driver: Driver, object: &Value) -> Result<Revision, String> {
    let head = Head::of(object).ok_or("it has no version label")?;
    let stored = object["data"]["release"]
        .as_str()
        .ok_or("it has no key \"release\"")?;
    let mut record = match driver {
        Driver::Secret => payload::decode(
            &BASE64_STANDARD
                .decode(stored)
                .map_err(|_| "it is not base64")?,
        ),
        Driver::ConfigMap => payload::decode(stored.as_bytes()),
    }?;
    record.version = head.revision;
    let manifest = Manifest::parse(&record.manifest).map_err(|error| error.to_string())?;
    Ok(Revision {
        head,
        record,
        manifest,
    })
}
