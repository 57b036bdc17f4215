//! Several charts in one configuration. A chart drops out at its first failure.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{bail, ensure};
use serde_json::{Value, json};
use testbed::{Access, Cli, Program, Workspace, text};

use super::report::{Outcome, Stage};
use super::{Options, helm_view};
use crate::chart_folder::ChartFolder;
use crate::provider::Provider;

const RELEASES: &str = r#""chart" {
  for_each         = var.charts
  name             = each.key
  namespace        = each.key
  create_namespace = true
  chart            = each.value
  values           = var.values
  timeout          = var.timeout
}
"#;

const MOVE: &str = r#"provider "windlass" {
  config_path = var.kubeconfig
}

moved {
  from = helm_release.chart
  to   = windlass_helm_release.chart
}
"#;

/// What is done with each chart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scenario {
    /// It is installed, planned, upgraded if that was asked for, and destroyed.
    Install,
    /// hashicorp/helm installs it, and Windlass takes it over and upgrades it. It is left on the
    /// cluster, since a new cluster costs less than a destroy.
    Move,
}

/// Messages by the release that they concern.
type Findings = BTreeMap<String, String>;

pub(super) struct Batch<'a, 'c> {
    cluster: &'a Access,
    workspace: Workspace,
    scenario: Scenario,
    upgrade: bool,
    /// The charts that have not failed, by the name of their release and its namespace.
    running: BTreeMap<String, &'c ChartFolder>,
    failed: Vec<Outcome<'c>>,
    /// The warnings of the last apply.
    warnings: Findings,
}

impl<'a, 'c> Batch<'a, 'c> {
    pub(super) fn new(
        cluster: &'a Access,
        charts: &[&'c ChartFolder],
        scenario: Scenario,
        options: &Options,
    ) -> Self {
        static RELEASES_SO_FAR: AtomicUsize = AtomicUsize::new(0);
        let name = || format!("r{}", RELEASES_SO_FAR.fetch_add(1, Ordering::Relaxed));

        let provider = if options.peer || scenario == Scenario::Move {
            Provider::Helm
        } else {
            Provider::Windlass
        };
        let cli = if options.terraform {
            Cli::Terraform
        } else {
            Cli::Tofu
        };
        let workspace = provider.workspace(cli, &options.provider, cluster);
        workspace.write(releases(provider));
        workspace.set("values", json!([]));
        workspace.set("timeout", options.timeout);
        Self {
            cluster,
            workspace,
            scenario,
            upgrade: options.upgrade,
            running: charts.iter().map(|&chart| (name(), chart)).collect(),
            failed: Vec::new(),
            warnings: Findings::new(),
        }
    }

    pub(super) fn run(mut self) -> anyhow::Result<Vec<Outcome<'c>>> {
        self.apply(Stage::Render, Stage::Install)?;
        match self.scenario {
            Scenario::Install => self.check_and_destroy()?,
            Scenario::Move => self.move_and_upgrade()?,
        }
        let passed = self.running.into_iter().map(|(release, chart)| Outcome {
            chart,
            failure: None,
            warnings: self.warnings.remove(&release).unwrap_or_default(),
        });
        Ok(passed.chain(self.failed).collect())
    }

    fn check_and_destroy(&mut self) -> anyhow::Result<()> {
        self.expect_empty_plan(Stage::Plan)?;
        if self.upgrade {
            let values = self.upgrade()?;
            self.fail(
                Stage::HelmView,
                helm_view::mismatches(self.cluster, &self.running, &values),
            );
        }
        self.destroy()
    }

    fn move_and_upgrade(&mut self) -> anyhow::Result<()> {
        self.forget_failed();
        self.workspace.require(Provider::Windlass.name());
        self.workspace.write(releases(Provider::Windlass) + MOVE);
        self.apply(Stage::Move, Stage::Move)?;
        self.expect_history(Stage::Move, &["deployed"]);
        self.upgrade()?;
        self.expect_history(Stage::Upgrade, &["superseded", "deployed"]);
        Ok(())
    }

    /// Takes the releases that hashicorp/helm could not install out of the state, so that they are not moved.
    fn forget_failed(&self) {
        if self.failed.is_empty() {
            return;
        }
        let listed = self.workspace.run(&["state", "list"]).stdout;
        let has_failed = |address: &&str| {
            release_at(address).is_some_and(|release| !self.running.contains_key(release))
        };
        let addresses: Vec<_> = listed.lines().filter(has_failed).collect();
        if !addresses.is_empty() {
            self.workspace
                .run(&[&["state", "rm"], &addresses[..]].concat())
                .assert_success();
        }
    }

    /// Returns the new values.
    fn upgrade(&mut self) -> anyhow::Result<Value> {
        // Every chart's schema must leave room for `global`.
        let values = json!({"global": {"upgraded": true}});
        self.workspace.set("values", [values.to_string()]);
        self.apply(Stage::Upgrade, Stage::Upgrade)?;
        self.expect_empty_plan(Stage::Upgrade)?;
        Ok(values)
    }

    /// `expected` has the status of each revision, oldest first.
    fn expect_history(&mut self, stage: Stage, expected: &[&str]) {
        let mismatches = self.running.keys().filter_map(|release| {
            let records = self.cluster.within(release).select("secrets", "owner=helm");
            let statuses: Vec<_> = records
                .iter()
                .map(|record| text(&record["metadata"]["labels"]["status"]))
                .collect();
            (statuses != expected).then(|| {
                (
                    release.clone(),
                    format!("its revisions are {statuses:?}, not {expected:?}"),
                )
            })
        });
        self.fail(stage, mismatches.collect());
    }

    /// One error while planning stops every release, so this starts again without those at fault.
    fn apply(&mut self, planning: Stage, applying: Stage) -> anyhow::Result<()> {
        while !self.running.is_empty() {
            let events = self.command(&["apply", "-auto-approve"])?;
            let errors = diagnostics(&events, "error");
            if errors.is_empty() || events.iter().any(|event| event["type"] == "apply_start") {
                self.warnings = diagnostics(&events, "warning");
                self.fail(applying, errors);
                break;
            }
            let stuck = errors
                .keys()
                .all(|release| !self.running.contains_key(release));
            ensure!(
                !stuck,
                "releases that already failed block the others: {errors:#?}"
            );
            self.fail(planning, errors);
        }
        Ok(())
    }

    fn expect_empty_plan(&mut self, stage: Stage) -> anyhow::Result<()> {
        if self.running.is_empty() {
            return Ok(());
        }
        let events = self.command(&["plan"])?;
        self.fail(stage, diagnostics(&events, "error"));
        let mut warnings = diagnostics(&events, "warning");
        let changes = events
            .iter()
            .filter(|event| event["type"] == "planned_change")
            .map(|event| {
                let release = text(&event["change"]["resource"]["resource_key"]);
                let why = warnings.remove(release).unwrap_or_default();
                (
                    release.to_owned(),
                    format!("plans to {}\n{why}", text(&event["change"]["action"])),
                )
            });
        self.fail(stage, changes.collect());
        Ok(())
    }

    fn destroy(&mut self) -> anyhow::Result<()> {
        if self.running.is_empty() {
            return Ok(());
        }
        let events = self.command(&["destroy", "-auto-approve"])?;
        self.fail(Stage::Destroy, diagnostics(&events, "error"));
        let remains = self.running.keys().filter_map(|release| {
            let records = self.cluster.within(release).select("secrets", "owner=helm");
            (!records.is_empty()).then(|| (release.clone(), "its record remains".to_owned()))
        });
        self.fail(Stage::Destroy, remains.collect());
        Ok(())
    }

    fn fail(&mut self, stage: Stage, reasons: Findings) {
        for (release, reason) in reasons {
            if let Some(chart) = self.running.remove(&release) {
                let stage = match stage {
                    Stage::Upgrade if self.helm_refuses_upgrade(&release, chart) => {
                        Stage::UpgradeWithHelm
                    }
                    stage => stage,
                };
                eprintln!(
                    "  {}: {stage}: {}",
                    chart.label,
                    reason.lines().next().unwrap_or_default()
                );
                self.failed.push(Outcome {
                    chart,
                    failure: Some((stage, reason)),
                    warnings: String::new(),
                });
            }
        }
    }

    /// Some charts refuse any upgrade that does not repeat their generated passwords.
    fn helm_refuses_upgrade(&self, release: &str, chart: &ChartFolder) -> bool {
        let mut helm = self.cluster.within(release).command(Program::Helm);
        helm.args(["upgrade", release, "--dry-run=server"])
            .arg(&chart.path);
        helm.output()
            .is_ok_and(|output| String::from_utf8_lossy(&output.stderr).contains("execution error"))
    }

    /// The events of the CLI's machine-readable output.
    fn command(&self, arguments: &[&str]) -> anyhow::Result<Vec<Value>> {
        let charts = self
            .running
            .iter()
            .map(|(release, chart)| (release, &chart.path));
        self.workspace
            .set("charts", charts.collect::<BTreeMap<_, _>>());
        let output = self.workspace.run(&[arguments, &["-json"]].concat());
        let events: Vec<_> = output
            .stdout
            .lines()
            .flat_map(serde_json::from_str)
            .collect();
        if !output.success() && diagnostics(&events, "error").is_empty() {
            bail!("no chart is to blame for {output}");
        }
        Ok(events)
    }
}

fn releases(provider: Provider) -> String {
    format!("resource {:?} {RELEASES}", provider.helm_type("release"))
}

/// The key in an address such as `helm_release.chart["r1"]`.
fn release_at(address: &str) -> Option<&str> {
    address.split('"').nth(1)
}

fn diagnostics(events: &[Value], severity: &str) -> Findings {
    let mut findings = Findings::new();
    for diagnostic in events.iter().map(|event| &event["diagnostic"]) {
        let release = release_at(text(&diagnostic["address"]));
        if let Some(release) = release.filter(|_| diagnostic["severity"] == severity) {
            let message = [
                text(&diagnostic["summary"]),
                "\n",
                text(&diagnostic["detail"]),
                "\n",
            ];
            findings
                .entry(release.to_owned())
                .or_default()
                .extend(message);
        }
    }
    findings
}
