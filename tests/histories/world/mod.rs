//! One history's real parts: a namespace, a workspace, and a relay between the provider and the cluster.

mod changes;
mod commands;
mod second_state;
mod webhook;

use std::collections::BTreeSet;
use std::env;
use std::fmt::Display;
use std::sync::LazyLock;

use serde_json::json;
use testbed::{Access, Cli, Cluster, Namespace, Spy, Workspace};

pub(crate) use webhook::MIRROR;

use crate::catalogue::{Object, widget_definition};
use crate::hcl::chart;
use crate::judge::{Mismatch, Verdict, mismatches};
use crate::model::Model;
use crate::snapshot::Snapshot;
use crate::step::Step;

static CLUSTER: LazyLock<&Cluster> = LazyLock::new(|| {
    let cluster = Cluster::shared();
    cluster.apply(widget_definition());
    cluster
});

pub(crate) struct World {
    pub(crate) model: Model,
    /// The configurations and commands so far, with what the CLI said.
    pub(crate) transcript: Vec<String>,
    /// How often the CLI has run.
    pub(crate) runs: usize,
    cli: Cli,
    namespace: Namespace,
    spy: Spy,
    workspace: Workspace,
    /// The text of `main.tf`.
    written: String,
    /// The objects that have ever been configured. No others need reading.
    known: BTreeSet<Object>,
    /// The mismatches that the last plan was seen to cover.
    planned_for: Vec<Mismatch>,
}

impl World {
    pub(crate) fn new(cli: Cli) -> Self {
        let namespace = CLUSTER.namespace("history");
        let spy = Spy::on(&namespace);
        let mut world = Self {
            model: Model::new(namespace.name()),
            transcript: Vec::new(),
            runs: 0,
            cli,
            workspace: workspace(cli, &spy.access()),
            namespace,
            spy,
            written: String::new(),
            known: BTreeSet::from([Object::Shared]),
            planned_for: Vec::new(),
        };
        world.apply_shared_object();
        world.observe();
        world
    }

    /// Takes a step, and checks the promises.
    pub(crate) fn take(&mut self, step: Step) -> Verdict {
        self.log(format!("\n# {step:?}"));
        let was_converged = std::mem::take(&mut self.model.is_converged);
        match step {
            Step::User(edit) => {
                self.model.edit(edit);
                self.known
                    .extend(self.model.configuration.contents.owners.keys());
            }
            Step::Other(change) => {
                let before = self.model.live.clone();
                self.change(change);
                // A plan that saw the earlier mismatch may miss it now that the object has changed again.
                self.planned_for.retain(|mismatch| {
                    before.get(mismatch.object) == self.model.live.get(mismatch.object)
                });
            }
            Step::Cli(command) => self.command(command, was_converged)?,
        }
        self.model.give_up_lost_creates();
        if self.could_hide_a_mismatch() {
            self.plan(&[]).map(drop)
        } else {
            Ok(())
        }
    }

    /// A plan is the dearest part of a step, and it can tell nothing new where the cluster matches, where Terraform
    /// itself sees other arguments, or where the last plan has already answered.
    fn could_hide_a_mismatch(&self) -> bool {
        let is_obvious = |mismatch: &Mismatch| {
            self.model
                .writers(mismatch.object)
                .into_iter()
                .any(|writer| self.model.is_edited(writer))
        };
        mismatches(&self.model)
            .iter()
            .any(|mismatch| !is_obvious(mismatch) && !self.planned_for.contains(mismatch))
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::read(&self.namespace, self.known.iter().copied())
    }

    fn observe(&mut self) {
        self.model.observe(self.snapshot());
    }

    fn log(&mut self, line: impl Display) {
        self.transcript.push(line.to_string());
    }
}

impl Drop for World {
    /// An autoscaler would keep the controller manager busy for the rest of the run.
    fn drop(&mut self) {
        self.namespace
            .request("DELETE", &self.autoscalers_path(), Some(json!({})));
    }
}

fn workspace(cli: Cli, cluster: &Access) -> Workspace {
    let provider = env::var_os("WINDLASS_SOAK_PROVIDER")
        .unwrap_or_else(|| env!("CARGO_BIN_EXE_terraform-provider-windlass").into());
    let workspace = Workspace::new(cli, provider);
    workspace.connect(cluster);
    workspace.chart(&chart());
    // These runs are so short that collecting garbage would only cost time.
    workspace.env("GOGC", "off");
    workspace
}
