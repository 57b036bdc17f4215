//! Calls the Helm engine for one release, and turns its warnings and errors into diagnostics.

use std::sync::Arc;

use anyhow::Result;
use helm_release::{Error, LastApplied, Observation, Options, Release};
use kube_client::ObjectRef;
use protocol::Report;

use super::{ReleaseId, ReleaseSet, Releases};
use crate::kinds::marks;
use crate::lifecycle::{Context, OnDrift, explain, warn};

/// Owns all that it needs, so that it can run as a task of its own.
pub(super) struct Engine {
    pub(super) context: Context,
    pub(super) id: ReleaseId,
    pub(super) options: Options,
}

impl<R: ReleaseSet> Releases<R> {
    pub(super) fn engine(&self, context: &Context, key: R::Key, id: &ReleaseId) -> Engine {
        let rules = self.options.rules();
        let shared = Options {
            wait: self.options.wait,
            timeout: context.timeout(),
            preview: context.detail(),
            on_drift: match context.on_drift() {
                OnDrift::Repair => helm_release::OnDrift::Repair,
                OnDrift::Warn => helm_release::OnDrift::Warn,
                OnDrift::Ignore => helm_release::OnDrift::Ignore,
            },
            take_ownership: rules.take_ownership,
            ignore_fields: rules.ignore_fields,
            allow_recreate: rules.allow_recreate,
            allow_delete: rules.allow_delete,
            token: context.token().map(str::to_owned),
            is_imported: context.is_imported(),
            // Until the last of several releases is deployed, another create has to be able to resume them all.
            unfinished: R::MEMBER.is_some() && context.is_create(),
            reports_manifest: self.set.stores_manifest(),
            known_marks: vec![marks::WINDLASS],
            ..Options::default()
        };
        context.object("Release", Some(&id.namespace), &id.name);
        Engine {
            context: context.clone(),
            id: id.clone(),
            options: self.set.options(key, shared),
        }
    }
}

impl Engine {
    /// Returns `None` if the cluster says that the release is gone.
    pub(super) async fn observe(&self, last_applied: &LastApplied) -> Result<Option<Observation>> {
        let seen = self
            .release()?
            .observe(last_applied, &self.options, &self.call())
            .await;
        seen.map_err(|error| self.failure(&error))
    }

    pub(super) async fn uninstall(&self, last_applied: &LastApplied) -> Result<()> {
        let uninstalled = self
            .release()?
            .uninstall(last_applied, &self.options, &self.call())
            .await;
        self.warn(
            "was uninstalled with warnings",
            &uninstalled.map_err(|error| self.failure(&error))?,
        );
        Ok(())
    }

    pub(super) async fn check_vacant(&self) -> Result<()> {
        let (release, call) = (self.release()?, self.call());
        let checked = release.check_vacant(&self.options, &call).await;
        checked.map_err(|error| self.failure(&error))
    }

    pub(super) async fn finish(&self, last_applied: &LastApplied) -> Result<LastApplied> {
        let (release, call) = (self.release()?, self.call());
        let finished = release.finish(last_applied, &self.options, &call).await;
        finished.map_err(|error| self.failure(&error))
    }

    pub(super) async fn data_at_stake(&self, last_applied: &LastApplied) -> Result<Vec<ObjectRef>> {
        let (release, call) = (self.release()?, self.call());
        let found = release
            .data_at_stake(last_applied, &self.options, &call)
            .await;
        found.map_err(|error| self.failure(&error))
    }

    pub(super) fn release(&self) -> Result<Release> {
        self.id.release(&self.context)
    }

    pub(super) fn call(&self) -> helm_release::Call {
        let (secrets, names) = (Report::clone(&self.context), Report::clone(&self.context));
        helm_release::Call {
            cancel: self.context.cancel().clone(),
            on_secret: Some(Arc::new(move |secret| secrets.secret(secret))),
            on_name: Some(Arc::new(move |kind, namespace, name| {
                names.object(kind, namespace, name);
            })),
            render_cache: self.context.provider().render_cache(),
        }
    }

    pub(super) fn warn(&self, predicate: &str, warnings: &[String]) {
        warn(&self.context, &self.id, predicate, warnings);
    }

    pub(super) fn failure(&self, error: &Error) -> anyhow::Error {
        let context = &self.context;
        let advice = match (error, error.cluster_error()) {
            (Error::Taken { id, .. }, _) if context.is_create() => {
                // A set of several releases has no import.
                let import_id = Some(id.as_str()).filter(|_| !self.options.unfinished);
                Some(context.advice_on_taken(import_id))
            }
            (_, Some(cause)) if !cause.foreign_objects().is_empty() => {
                Some(context.advice_on_taken(None))
            }
            (_, cause) => cause.and_then(|cause| context.advice_on(cause)),
        };
        explain(&self.id, error.summary(), error, advice)
    }
}
