use std::sync::Arc;

use kube_ops::Object;

use super::templates::Templates;
use super::{ClusterView, Purpose, crds};
use crate::call::Call;
use crate::error::Error;
use crate::manifest::Manifest;
use crate::render_cache::Render;
use crate::state::{Desired, RenderInputs};
use crate::status::Status;
use crate::storage::{History, Info, Record};

/// The next revision, rendered but not yet stored.
pub(crate) struct Draft {
    pub record: Record,
    pub manifest: Manifest,
    pub crds: Vec<Object>,
    pub is_random: bool,
    pub inputs: RenderInputs,
}

impl Draft {
    /// `cluster` is `None` while the cluster is unknown.
    pub(crate) async fn render(
        desired: &Desired<'_>,
        history: &History,
        cluster: Option<ClusterView>,
        call: &Call,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let serving = history.serving();
        let templates = Templates::new(desired, history.next_revision(), serving.is_some(), call);
        let crds = crds::load_crds(desired, call, purpose).await?;
        let pending = crds.iter().flat_map(crds::api_versions_of).collect();
        let mut render = templates.render(cluster, pending, call, purpose).await?;
        let inputs = inputs_of(&render, &crds, &desired.record.namespace);
        keep_first_attempt(&mut render, desired, history);
        call.report_secrets_and_names(&render.manifest, &render.hooks);

        let now = jiff::Timestamp::now().to_string();
        let first_deployed = serving.map_or(&now, |serving| &serving.record.info.first_deployed);
        let (status, description) = match serving {
            Some(_) => (Status::PendingUpgrade, "Preparing upgrade"),
            None => (Status::PendingInstall, "Initial install underway"),
        };
        let record = Record {
            info: Info {
                first_deployed: first_deployed.clone(),
                last_deployed: now,
                description: description.to_owned(),
                status,
                notes: render.notes,
                ..Info::default()
            },
            manifest: render.text,
            hooks: render.hooks,
            apply_method: "ssa".to_owned(),
            ..desired.record.clone()
        };
        Ok(Self {
            record: record.renumbered(history.next_revision()),
            manifest: render.manifest,
            crds,
            is_random: render.is_random,
            inputs,
        })
    }
}

fn inputs_of(render: &Render, crds: &[Object], namespace: &str) -> RenderInputs {
    let (version, served) = (
        &render.capabilities.version,
        &render.capabilities.api_versions,
    );
    let answer = |name: &String| Some((name.clone(), served.as_ref()?.contains(name)));
    RenderInputs {
        kube_version: version.as_ref().map(|version| version.git_version.clone()),
        api_versions: render
            .asked_api_versions
            .iter()
            .filter_map(answer)
            .collect(),
        crds: crds::crd_digests(crds, namespace),
    }
}

/// A resumed install keeps the passwords of its first attempt, because a database may already have stored them.
fn keep_first_attempt(render: &mut Render, desired: &Desired<'_>, history: &History) {
    // With one of these inputs, the render may differ from the first for a good reason.
    let has_outside_input = render.consulted.lookup
        || render.capabilities.api_versions.is_some()
        || desired.spec.post_renderer.is_some();
    if let Some(last) = history.last()
        && render.is_random
        && !has_outside_input
        && history.serving().is_none()
        && last.record.recipe_mark().as_ref() == Some(&desired.mark)
        && last.record.config.digest() == desired.record.config.digest()
    {
        render.text = Arc::clone(&last.record.manifest);
        render.manifest = last.manifest.clone();
        render.hooks.clone_from(&last.record.hooks);
        render.notes.clone_from(&last.record.info.notes);
    }
}
