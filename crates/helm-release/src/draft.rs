//! The next revision, rendered and not yet stored.

use std::sync::Arc;

use helm_chart::RenderOptions;
use kube_ops::{Object, Session};

use crate::manifest::Manifest;
use crate::render::{Job, Render};
use crate::state::Target;
use crate::storage::{History, Info, Record, Status};
use crate::{Call, Error, crds};

pub(crate) struct Draft {
    pub record: Record,
    pub manifest: Manifest,
    pub crds: Vec<Object>,
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Plan,
    Apply,
}

/// Where a draft is made.
pub(crate) struct Setting<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub history: &'a History,
    /// `None` while the cluster is unknown.
    pub session: Option<Session>,
    pub call: &'a Call,
}

impl Draft {
    pub(crate) async fn new(
        target: &Target<'_>,
        setting: Setting<'_>,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let Setting {
            namespace,
            name,
            history,
            session,
            call,
        } = setting;
        let serving = history.serving();
        let cancel = call.cancel.clone();
        let options = RenderOptions {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            revision: history.next_revision(),
            is_upgrade: serving.is_some(),
            subchart_notes: target.spec.subchart_notes,
            post_renderer: target.spec.post_renderer.clone(),
            patches: target.spec.patches.clone(),
            cancelled: Some(Arc::new(move || cancel.is_cancelled())),
        };
        let crds = crds::of(target, call, purpose).await?;
        let job = Job::new(target, options, session, &crds);
        let mut render = match purpose {
            Purpose::Plan => job.rehearse(call).await?,
            Purpose::Apply => job.perform(call).await?,
        };
        keep_first_attempt(&mut render, target, history);
        call.report_data_of(&render.manifest.secrets(&render.hooks));

        let now = jiff::Timestamp::now().to_string();
        let (status, description) = match serving {
            Some(_) => (Status::PendingUpgrade, "Preparing upgrade"),
            None => (Status::PendingInstall, "Initial install underway"),
        };
        let record = Record {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            info: Info {
                first_deployed: serving.map_or_else(
                    || now.clone(),
                    |serving| serving.record.info.first_deployed.clone(),
                ),
                last_deployed: now,
                description: description.to_owned(),
                status,
                notes: render.notes,
                ..Info::default()
            },
            manifest: render.text,
            hooks: render.hooks,
            apply_method: "ssa".to_owned(),
            ..target.record.clone()
        };
        Ok(Self {
            record: record.renumbered(history.next_revision()),
            manifest: render.manifest,
            crds,
        })
    }

    pub(crate) fn is_install(&self) -> bool {
        self.record.info.status == Status::PendingInstall
    }
}

/// A resumed install keeps the passwords of its first attempt: a database may already have stored them.
fn keep_first_attempt(render: &mut Render, target: &Target<'_>, history: &History) {
    if let Some(last) = history
        .last()
        .filter(|_| render.by_chance && history.serving().is_none())
        && last.record.mark().as_ref() == Some(&target.mark)
        && last.record.config.digest() == target.values.digest()
    {
        render.text = Arc::clone(&last.record.manifest);
        render.manifest = last.manifest.clone();
        render.hooks.clone_from(&last.record.hooks);
        render.notes.clone_from(&last.record.info.notes);
    }
}
