//! Renders a chart against the cluster, and remembers the result for the apply that follows a plan.

use std::collections::BTreeSet;
use std::sync::Arc;

use helm_chart::{Chart, ClusterError, KubeVersion, Offline, RenderError, RenderOptions, Values};
use kube_ops::{Object, ObjectRef, Query, Session, digest};
use serde_json::{Value, json};
use tokio::runtime::Handle;

use crate::manifest::Manifest;
use crate::recent::RENDER_LIFE;
use crate::state::Target;
use crate::storage::StoredHook;
use crate::{Call, Error};

#[derive(Clone)]
pub(crate) struct Render {
    pub text: Arc<String>,
    pub manifest: Manifest,
    pub hooks: Vec<StoredHook>,
    pub notes: String,
    /// It holds random or generated values that the cluster has no say in.
    pub by_chance: bool,
    looked_up: bool,
    answers: Answers,
}

/// What the cluster said of itself, where the chart asked.
#[derive(Clone, Default, PartialEq)]
struct Answers {
    kube_version: Option<String>,
    api_versions: Option<BTreeSet<String>>,
}

/// One render. Without a session the chart sees what `helm template` shows it.
pub(crate) struct Job {
    chart: Chart,
    values: Values,
    options: RenderOptions,
    session: Option<Session>,
    /// What `crds/` adds to the cluster's kinds. Helm installs them before it renders; we write nothing that early.
    coming: Vec<String>,
    key: String,
}

impl Job {
    pub(crate) fn new(
        target: &Target<'_>,
        options: RenderOptions,
        session: Option<Session>,
        crds: &[Object],
    ) -> Self {
        let RenderOptions {
            namespace,
            name,
            revision,
            is_upgrade,
            ..
        } = &options;
        let key = digest(&json!([
            namespace,
            name,
            revision,
            is_upgrade,
            target.mark.recipe,
            target.values.digest()
        ]));
        let coming = crds.iter().flat_map(crate::crds::served_by).collect();
        Self {
            chart: target.chart.clone(),
            values: target.values.clone(),
            options,
            session,
            coming,
            key,
        }
    }

    /// Renders for a plan, and keeps the result if nothing could change it before the apply.
    pub(crate) async fn rehearse(self, call: &Call) -> Result<Render, Error> {
        let key = self.session.is_some().then(|| self.key.clone());
        let render = self.perform(call).await?;
        if let Some(key) = key.filter(|_| !render.looked_up) {
            (call.recent.renders).put(key, render.clone(), render.text.len(), RENDER_LIFE);
        }
        Ok(render)
    }

    pub(crate) async fn perform(self, call: &Call) -> Result<Render, Error> {
        if self.session.is_some()
            && let Some(render) = call.recent.renders.take(&self.key)
            && render.answers
                == self
                    .answers(
                        render.answers.kube_version.is_some(),
                        render.answers.api_versions.is_some(),
                    )
                    .await?
        {
            return Ok(render);
        }
        let runtime = Handle::current();
        let rendering = tokio::task::spawn_blocking(move || self.render(&runtime));
        let rendered = call
            .cancel
            .run_until_cancelled(rendering)
            .await
            .filter(|_| !call.cancel.is_cancelled());
        rendered.ok_or_else(Error::cancelled)??
    }

    async fn answers(
        &self,
        kube_version: bool,
        api_versions: bool,
    ) -> Result<Answers, kube_ops::Error> {
        let mut answers = Answers::default();
        if let Some(session) = &self.session {
            if kube_version {
                answers.kube_version = Some(session.version().await?.git_version.clone());
            }
            if api_versions {
                answers.api_versions =
                    Some(session.api_versions().await?.iter().cloned().collect());
            }
        }
        Ok(answers)
    }

    fn render(&self, runtime: &Handle) -> Result<Render, Error> {
        let failed = |error: RenderError| Error::Render(Box::new(error));
        let rendered = match &self.session {
            Some(session) => self.chart.render(
                &self.values,
                &self.options,
                &Live {
                    session,
                    runtime,
                    coming: &self.coming,
                },
            ),
            None => self.chart.render(
                &self.values,
                &self.options,
                &Offline {
                    api_versions: self.coming.clone(),
                    ..Offline::default()
                },
            ),
        }
        .map_err(failed)?;
        let consulted = rendered.consulted;
        rendered
            .check_objects()
            .map_err(|error| failed(RenderError { error, consulted }))?;
        Ok(Render {
            text: Arc::new(rendered.manifest()),
            hooks: rendered.hooks.iter().map(StoredHook::from).collect(),
            by_chance: rendered.nondeterministic
                && !consulted.lookup
                && !consulted.api_versions
                && self.options.post_renderer.is_none(),
            looked_up: consulted.lookup,
            answers: runtime
                .block_on(self.answers(consulted.kube_version, consulted.api_versions))?,
            manifest: Manifest::new(rendered.documents)?,
            notes: rendered.notes,
        })
    }
}

/// Answers a template's questions from the render's thread.
struct Live<'a> {
    session: &'a Session,
    runtime: &'a Handle,
    coming: &'a [String],
}

impl helm_chart::Cluster for Live<'_> {
    fn kube_version(&self) -> Result<KubeVersion, ClusterError> {
        let version = self.runtime.block_on(self.session.version())?;
        Ok(KubeVersion {
            version: version.git_version.clone(),
            major: version.major.clone(),
            minor: version.minor.clone(),
        })
    }

    fn api_versions(&self) -> Result<Vec<String>, ClusterError> {
        let served = self.runtime.block_on(self.session.api_versions())?;
        Ok(served
            .iter()
            .chain(self.coming)
            .cloned()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect())
    }

    fn lookup(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, ClusterError> {
        let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
        if !name.is_empty() {
            return Ok(self.runtime.block_on(self.session.get(&ObjectRef::new(
                api_version,
                kind,
                namespace,
                name,
            )))?);
        }
        let everywhere = Query::new(api_version, kind);
        let query = match namespace {
            Some(namespace) => everywhere.namespace(namespace),
            None => everywhere,
        };
        match self.runtime.block_on(self.session.list(&query)) {
            Ok(items) => Ok(Some(
                json!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": {}, "items": items}),
            )),
            Err(error) if error.is_unknown_kind() => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}
