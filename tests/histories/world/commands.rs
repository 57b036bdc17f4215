//! Runs the CLI, and hands each run to the judge.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, mem};

use serde_json::{Value, json};
use testbed::{Fault, Moment, Workspace, eventually, items, text};

use super::World;
use crate::catalogue::{Kind, Resource};
use crate::judge::{
    Advice, Promise, Verdict, check_nothing_is_lost, check_only_planned_changes, check_plan,
    check_previews, mismatches,
};
use crate::run::Run;
use crate::snapshot::Snapshot;
use crate::step::{Command, Mishap};

const PLAN_FILE: &str = "saved.plan";
const HEARTBEAT: &str = "windlass.dev/heartbeat";

/// What sets one apply apart from a plain one.
#[derive(Clone, Copy, Default)]
pub(super) struct Circumstances {
    replaced: Option<Resource>,
    mishap: Option<(Mishap, Moment, usize)>,
}

impl World {
    pub(super) fn command(&mut self, command: Command, was_converged: bool) -> Verdict {
        match command {
            Command::Plan => {
                let plan = self.plan(&[])?;
                self.model.is_converged = was_converged;
                if was_converged && !(plan.succeeded && plan.actions.is_empty()) {
                    return Promise::ApplyFollowsPlan
                        .broken("the apply succeeded, and the plan right after it is not empty");
                }
            }
            Command::Apply => self.converge(Circumstances::default())?,
            Command::Replace(resource) => self.converge(Circumstances {
                replaced: Some(resource),
                mishap: None,
            })?,
            Command::ApplyWith(mishap, moment, write) => self.converge(Circumstances {
                replaced: None,
                mishap: Some((mishap, moment, write)),
            })?,
            Command::SavePlan => {
                let plan = self.plan(&["-out", PLAN_FILE])?;
                self.model.saved = plan
                    .succeeded
                    .then(|| (self.model.configuration.clone(), plan));
            }
            Command::ApplySavedPlan => self.apply_saved_plan()?,
            Command::Forget(resource) => drop(self.forget(resource)),
            Command::Import(resource) => drop(self.import(resource)?),
            Command::ImportFromSecondState(resource) => self.import_from_second_state(resource)?,
            Command::CreateInSecondState(resource) => self.create_in_second_state(resource)?,
        }
        Ok(())
    }

    /// A plan that fails is not empty. Whether its error helps is judged by the next apply.
    pub(super) fn plan(&mut self, options: &[&str]) -> Verdict<Run> {
        self.write_configuration();
        self.spy.reset();
        let plan = self.run(&[&["plan", "-json"], options].concat());
        if let Some(write) = self.spy.writes().first() {
            return Promise::ApplyFollowsPlan.broken(format!("a plan sent {write}"));
        }
        if plan.succeeded {
            check_nothing_is_lost(&self.model, &self.model.live, &plan, None)?;
            check_plan(&self.model, &plan)?;
        }
        self.planned_for = mismatches(&self.model);
        Ok(plan)
    }

    /// Applies until the cluster matches, as a user would who does what the errors say.
    pub(super) fn converge(&mut self, mut circumstances: Circumstances) -> Verdict {
        let mut advice = Advice::default();
        // A race between two resources may fail one apply, or undo a part of it.
        let (mut may_fail, mut may_fall_short) = (true, true);
        loop {
            let run = self.apply(mem::take(&mut circumstances))?;
            if self.model.was_killed {
                return Ok(());
            }
            if !run.succeeded {
                if !mem::take(&mut may_fail) {
                    if !advice.follow(&mut self.model, &run) {
                        return Promise::NextApplyWorks.broken(
                            "the apply fails again, and gives no step that has not been tried",
                        );
                    }
                    may_fail = true;
                }
                continue;
            }
            let remaining = mismatches(&self.model);
            let Some(first) = remaining.first() else {
                break;
            };
            let lone = remaining
                .iter()
                .find(|mismatch| self.model.writers(mismatch.object).len() < 2);
            if lone.is_some() || !mem::take(&mut may_fall_short) {
                check_plan(&self.model, &run)?;
                return Promise::ApplyFollowsPlan.broken(format!(
                    "the apply succeeded, and {}",
                    lone.unwrap_or(first)
                ));
            }
        }
        self.model.note_converged();
        self.model.configuration.clear_temporary();
        self.model.is_converged = self.model.hcl().file() == self.written;
        Ok(())
    }

    fn apply(&mut self, circumstances: Circumstances) -> Verdict<Run> {
        self.write_configuration();
        let before = self.prepare_for_apply();
        let replace = circumstances
            .replaced
            .map(|resource| format!("-replace={}", self.model.configuration.address(resource)));
        let arguments: Vec<_> = ["apply", "-json", "-auto-approve"]
            .into_iter()
            .chain(replace.as_deref())
            .collect();
        let killed = Arc::new(AtomicBool::new(false));
        if let Some((mishap, moment, write)) = circumstances.mishap {
            self.spy
                .at_write(write, self.fault(mishap, moment, killed.clone()));
        }
        let state = self.workspace.state_text();
        let run = self.run(&arguments);
        self.model.was_killed = killed.load(Ordering::SeqCst);
        if self.model.was_killed {
            self.let_time_pass_after_kill(&state);
        }
        self.judge_apply(&before, &run, circumstances.replaced)?;
        if !self.model.was_killed {
            check_previews(&self.model, &before, &run, &self.workspace.state())?;
        }
        Ok(run)
    }

    /// The cluster may have changed since the plan, so this apply need neither succeed nor make it match.
    fn apply_saved_plan(&mut self) -> Verdict {
        let (configuration, plan) = self.model.saved.take().unwrap();
        self.model.was_killed = false;
        let current = mem::replace(&mut self.model.configuration, configuration);
        let before = self.prepare_for_apply();
        let run = Run {
            actions: plan.actions,
            ..self.run(&["apply", "-json", PLAN_FILE])
        };
        self.judge_apply(&before, &run, None)?;
        self.model.configuration = current;
        // The plan may have put other values in state than those that `ignore_changes` was meant to keep.
        for resource in run.actions.keys() {
            self.model.configuration.options_mut(*resource).frozen = None;
        }
        Ok(())
    }

    fn prepare_for_apply(&mut self) -> Snapshot {
        self.spy.reset();
        self.planned_for.clear();
        self.model.saved = None;
        self.observe();
        self.model.give_up_lost_creates();
        self.model.live.clone()
    }

    fn judge_apply(&mut self, before: &Snapshot, run: &Run, replaced: Option<Resource>) -> Verdict {
        self.observe();
        self.read_state();
        self.model.note_apply(run);
        check_nothing_is_lost(&self.model, before, run, replaced)?;
        check_only_planned_changes(&self.model, before, run)
    }

    fn fault(&self, mishap: Mishap, moment: Moment, killed: Arc<AtomicBool>) -> Fault {
        if mishap == Mishap::CutConnection {
            return Fault::Cut(moment);
        }
        let handle = self.workspace.handle();
        Fault::call_and_cut(moment, move || {
            killed.store(true, Ordering::SeqCst);
            if mishap == Mishap::KillAll {
                handle.kill();
            } else {
                handle.kill_provider();
            }
        })
    }

    fn let_time_pass_after_kill(&mut self, earlier_state: &str) {
        self.log("  It was killed. A minute passes.");
        // The CLI rewrites its state file in place. A user would fall back on the backup.
        if serde_json::from_str::<Value>(&self.workspace.state_text()).is_err() {
            self.workspace.file("terraform.tfstate", earlier_state);
        }
        // Other requests may have been under way.
        eventually("the cluster to be still", || {
            self.snapshot()
                .changed_in(&self.snapshot())
                .is_empty()
                .then_some(())
        });
        for record in self.namespace.select("secret", "owner=helm") {
            if record["metadata"]["annotations"][HEARTBEAT].is_string() {
                let aged =
                    json!({"metadata": {"annotations": {HEARTBEAT: "2020-01-01T00:00:00Z"}}});
                self.namespace
                    .patch("secret", text(&record["metadata"]["name"]), aged);
            }
        }
    }

    /// Does what `state rm` does, without the cost of a run. Returns a state that has only this resource.
    pub(super) fn forget(&mut self, resource: Resource) -> Value {
        self.log(format!(
            "$ {} state rm {}",
            self.cli,
            self.model.configuration.address(resource)
        ));
        let (mut rest, mut alone) = (self.workspace.state(), self.workspace.state());
        let (its, others): (Vec<_>, Vec<_>) = items(&rest["resources"])
            .iter()
            .cloned()
            .partition(|entry| Resource::at(&address_of(entry)) == Some(resource));
        (alone["resources"], rest["resources"]) = (json!(its), json!(others));
        fs::write(
            self.workspace.path().join("terraform.tfstate"),
            rest.to_string(),
        )
        .unwrap();
        self.read_state();
        self.model.saved = None;
        self.model.note_forgotten(resource);
        alone
    }

    fn read_state(&mut self) {
        let state = self.workspace.state();
        let entries = items(&state["resources"])
            .iter()
            .filter(|entry| !items(&entry["instances"]).is_empty());
        self.model.addresses = entries.clone().map(address_of).collect();
        let upgraded = entries
            .filter(|entry| entry["instances"][0]["attributes"]["revision"].as_u64() > Some(1));
        self.model.upgraded = upgraded
            .filter_map(|entry| Resource::at(&address_of(entry)))
            .filter(|resource| resource.kind() == Kind::Release)
            .collect();
    }

    fn write_configuration(&mut self) {
        let text = self.model.hcl().file();
        if text != self.written {
            self.workspace.write(&text);
            self.log(format!("$ cat > main.tf <<'END'\n{text}END"));
            self.written = text;
        }
    }

    fn run(&mut self, arguments: &[&str]) -> Run {
        self.run_in(None, arguments)
    }

    /// Runs the CLI in a second workspace, or else in the history's own.
    pub(super) fn run_in(&mut self, second: Option<&Workspace>, arguments: &[&str]) -> Run {
        self.runs += 1;
        let run = Run::read(&second.unwrap_or(&self.workspace).run(arguments));
        self.log(format!("$ {} {}\n{run}", self.cli, arguments.join(" ")));
        run
    }
}

fn address_of(entry: &Value) -> String {
    format!("{}.{}", text(&entry["type"]), text(&entry["name"]))
}
