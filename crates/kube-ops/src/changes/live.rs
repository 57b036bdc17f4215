//! Corrects the changes with what the cluster says.

use futures::future::join_all;
use kube_client::{LiveObject, ObjectRef, Session};
use serde_json::Value;

use super::{Changes, Entry, Fate, Field, Key, field::Values};
use crate::{
    diff::{Autoscalers, Detail},
    dry_run::DryRun,
    set::{Owner, Rules},
};

const REPLICAS: &str = "spec.replicas";

/// The fields in which the answer to `sent` differs from the live object, apart from marks and new defaults.
pub(crate) fn effect(
    sent: &Value,
    [before, after]: [&LiveObject; 2],
    owner: &Owner,
    rules: &Rules,
) -> Vec<Field> {
    let detail = if rules.confidential {
        Detail::Off
    } else {
        Detail::Fields
    };
    let is_mark = |key: &str| {
        owner.labels.contains_key(key)
            || owner.annotations.contains_key(key)
            || key.starts_with("windlass.dev/")
            || key == "kubectl.kubernetes.io/last-applied-configuration"
    };
    let bodies = [before.json(), after.json()];
    Field::between(before.reference(), bodies, detail, |change| {
        match change.path.names()[..] {
            ["metadata", "labels" | "annotations", key] if is_mark(key) => false,
            [
                "metadata",
                "managedFields" | "generation" | "resourceVersion",
                ..,
            ]
            | ["status", ..] => false,
            _ => !change.old.is_null() || change.path.get(sent).is_some(),
        }
    })
}

impl Changes {
    /// Takes in what a dry run did to each object.
    pub fn with_dry_run(mut self, dry_run: &DryRun) -> Self {
        for (object, fields) in &dry_run.written {
            self.set_fields(object, fields);
        }
        for object in &dry_run.unaffected {
            self.entries.remove(&self.key_of(object));
        }
        let fates = [
            (&dry_run.created, Fate::Create),
            (&dry_run.recreated, Fate::Recreate),
            (&dry_run.kept, Fate::Keep),
            (&dry_run.deleted, Fate::Delete),
            (&dry_run.deleted_data, Fate::DeleteWithData),
        ];
        for (objects, fate) in fates {
            for object in objects {
                let entry = Entry {
                    fate: fate.clone(),
                    ..self.take(object)
                };
                self.entries.insert(Key::of(object), entry);
            }
        }
        self
    }

    /// Removes the entry of an object whose namespace the cluster has now told.
    fn take(&mut self, object: &ObjectRef) -> Entry {
        match self.entries.remove(&self.key_of(object)) {
            Some(entry) => Entry {
                object: Some(object.clone()),
                ..entry
            },
            None => Entry::new(Fate::Update, Some(object), Vec::new()),
        }
    }

    /// A live value may be anyone's secret, so the declared values stand in for those that are hidden.
    fn set_fields(&mut self, object: &ObjectRef, live: &[Field]) {
        let mut entry = self.take(object);
        let fields = live.iter().map(|field| {
            let is_same =
                |declared: &&Field| declared.name == field.name && field.values == Values::Hidden;
            entry.fields.iter().find(is_same).unwrap_or(field).clone()
        });
        entry.fields = fields.collect();
        if entry.fate != Fate::ScaleDown {
            entry.fate = Fate::Update;
        }
        if !live.is_empty() {
            self.entries.insert(Key::of(object), entry);
        }
    }

    /// Leaves the replicas to an autoscaler that has not scaled its target yet, which no refresh can have seen.
    pub async fn with_autoscalers(mut self, session: &Session) -> Self {
        let checks = self.entries.values_mut().filter_map(|entry| {
            let object = entry
                .object
                .as_ref()
                .filter(|_| entry.fate == Fate::Update)?;
            let field = entry.fields.iter_mut().find(|it| it.name == REPLICAS)?;
            Some(async move {
                // The dry run reports a cluster that cannot be read.
                if let Ok(Some(true)) = Autoscalers::beside(object).scales(session, object).await {
                    *field = Field::named('=', format!("{REPLICAS} is left to its autoscaler"));
                }
            })
        });
        join_all(checks.collect::<Vec<_>>()).await;
        self
    }
}
