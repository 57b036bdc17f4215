//! Reads and writes the records of one release.

use base64::prelude::{BASE64_STANDARD, Engine};
use kube_client::{LiveObject, ObjectRef, Patch, Query, Session, WriteOptions};
use kube_ops::{Owner, Reason, Version};
use serde_json::{Value, json};

use super::meta::HOLDER;
use super::{Decoder, Payload, Record, RecordMeta, Revision, StringMap};
use crate::driver::Driver;
use crate::error::Error;
use crate::marks::{RECORD_LABEL, RECORD_NAME_PREFIX, RECORD_SECRET_TYPE};

#[derive(Clone)]
pub(crate) struct Store {
    pub driver: Driver,
    pub namespace: String,
    pub name: String,
}

impl Store {
    /// The release's `namespace/name`.
    pub(crate) fn id(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    fn reference(&self, revision: u32) -> ObjectRef {
        let name = format!("{RECORD_NAME_PREFIX}.{}.v{revision}", self.name);
        ObjectRef::new("v1", &self.driver.to_string(), Some(&self.namespace), &name)
    }

    pub(crate) fn query(&self) -> Query {
        let (key, value) = RECORD_LABEL;
        Query::new("v1", &self.driver.to_string())
            .namespace(&self.namespace)
            .labels(&format!("{key}={value},name={}", self.name))
            .metadata_only()
    }

    /// The command with which a person deletes a record.
    pub(crate) fn removal_command(&self, revision: u32) -> String {
        let ObjectRef { kind, name, .. } = self.reference(revision);
        let (kind, namespace) = (kind.to_lowercase(), &self.namespace);
        format!("kubectl delete {kind} {name} --namespace {namespace}")
    }

    pub(crate) fn helm_command(&self, verb: &str, revision: Option<u32>) -> String {
        let driver = match self.driver {
            Driver::Secret => "",
            Driver::ConfigMap => "HELM_DRIVER=configmap ",
        };
        let revision = revision.map(|number| format!(" {number}"));
        let (name, revision, namespace) =
            (&self.name, revision.unwrap_or_default(), &self.namespace);
        format!("{driver}helm {verb} {name}{revision} --namespace {namespace}")
    }

    pub(crate) fn unreadable(&self, revision: u32, problem: &str) -> Error {
        Error::Unreadable {
            revision,
            problem: problem.to_owned(),
            remedy: self.removal_command(revision),
        }
    }

    /// Lists every revision, oldest first.
    pub(crate) async fn list(&self, session: &Session) -> Result<Vec<RecordMeta>, Error> {
        Ok(RecordMeta::sorted(&session.list(&self.query()).await?))
    }

    pub(super) async fn meta(
        &self,
        session: &Session,
        revision: u32,
    ) -> Result<Option<RecordMeta>, Error> {
        let object = session.get_metadata(&self.reference(revision)).await?;
        Ok(object.as_ref().and_then(RecordMeta::of))
    }

    pub(crate) async fn exists(&self, session: &Session, revision: u32) -> Result<bool, Error> {
        let object = session.get_metadata(&self.reference(revision)).await?;
        Ok(object.is_some())
    }

    pub(crate) async fn read(
        &self,
        session: &Session,
        revision: u32,
        decoder: &Decoder,
    ) -> Result<Option<Revision>, Error> {
        let Some(object) = session.get(&self.reference(revision)).await? else {
            return Ok(None);
        };
        match decoder.decode(self.driver, object).await? {
            Ok(found) => Ok(Some(found)),
            Err(problem) => Err(self.unreadable(revision, &problem)),
        }
    }

    /// Builds the Secret or ConfigMap for `record`. Helm finds records by their labels, so these repeat the payload.
    pub(super) fn object(&self, record: &Record, payload: Payload, labels: &StringMap) -> Value {
        let name = self.reference(record.version).name;
        let mut object = json!({
            "apiVersion": "v1",
            "kind": self.driver,
            "metadata": {"name": name, "namespace": self.namespace, "labels": labels},
        });
        let labels = &mut object["metadata"]["labels"];
        labels[RECORD_LABEL.0] = RECORD_LABEL.1.into();
        labels["name"] = self.name.as_str().into();
        labels["status"] = record.info.status.to_string().into();
        labels["version"] = record.version.to_string().into();
        object["data"]["release"] = match self.driver {
            Driver::Secret => {
                object["type"] = RECORD_SECRET_TYPE.into();
                BASE64_STANDARD.encode(payload.0).into()
            }
            Driver::ConfigMap => payload.0.into(),
        };
        object
    }

    /// Rewrites a record, unless it has changed since `meta` was read.
    pub(super) async fn replace(
        &self,
        session: &Session,
        meta: &RecordMeta,
        record: &Record,
        holder: Option<&str>,
    ) -> Result<RecordMeta, Error> {
        let (payload, now) = (Payload::of(record).await?, session.now().await?);
        let mut object = self.object(record, payload, &meta.labels);
        if let Some(holder) = holder {
            object["metadata"]["annotations"][HOLDER] = holder.into();
        }
        object["metadata"]["labels"]["modifiedAt"] = now.as_second().to_string().into();
        object["metadata"]["resourceVersion"] = meta.resource_version.as_str().into();
        meta_of_written(
            &session
                .replace(&object, WriteOptions::metadata_only())
                .await?,
        )
    }

    /// Merges `metadata` into that of a record.
    pub(super) async fn patch(
        &self,
        session: &Session,
        revision: u32,
        metadata: Value,
    ) -> Result<RecordMeta, Error> {
        let (record, patch) = (self.reference(revision), json!({"metadata": metadata}));
        let written = session.patch(&record, Patch::Merge(&patch), WriteOptions::metadata_only());
        meta_of_written(&written.await?)
    }

    /// Returns `None` if the record is gone, or no longer has the resource version in `metadata`.
    pub(crate) async fn try_patch(
        &self,
        session: &Session,
        revision: u32,
        metadata: Value,
    ) -> Result<Option<RecordMeta>, Error> {
        unless_overtaken(self.patch(session, revision, metadata).await)
    }

    /// Stores the final status of another operation's revision. Returns false if someone else changed it first.
    pub(crate) async fn close(
        &self,
        session: &Session,
        revision: &Revision,
    ) -> Result<bool, Error> {
        let Revision { meta, record, .. } = revision;
        Ok(unless_overtaken(self.replace(session, meta, record, None).await)?.is_some())
    }

    pub(crate) async fn delete(
        &self,
        session: &Session,
        records: &[RecordMeta],
        reason: Reason,
    ) -> Result<(), Error> {
        let deletions = records.iter().map(|meta| async move {
            let version = Version {
                uid: &meta.uid,
                resource_version: &meta.resource_version,
            };
            let (record, owner) = (self.reference(meta.revision), Owner::default());
            kube_ops::delete_object(session, &record, Some(version), &owner, reason).await
        });
        futures::future::try_join_all(deletions).await?;
        Ok(())
    }
}

fn unless_overtaken(written: Result<RecordMeta, Error>) -> Result<Option<RecordMeta>, Error> {
    match written {
        Err(error) if error.cluster_is(|it| it.is_conflict() || it.is_not_found()) => Ok(None),
        written => written.map(Some),
    }
}

pub(super) fn meta_of_written(answer: &LiveObject) -> Result<RecordMeta, Error> {
    let problem = "the API server stored a record without its labels";
    RecordMeta::of(answer).ok_or_else(|| Error::Internal(problem.to_owned()))
}
