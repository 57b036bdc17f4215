//! Runs a contender's commands against a cluster and a repository that are 30 ms away.

use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Context;
use testbed::{Access, Cli, Cluster, Output, Relay, Running, Spy};

use super::evidence;
use super::figures::Command;
use super::scenarios::{Contender, Scenario};
use crate::provider::Provider;

const ROUND_TRIP: Duration = Duration::from_millis(30);
/// Long enough that concurrent requests overlap even on a busy machine.
const COUNTING_ROUND_TRIP: Duration = Duration::from_millis(200);
/// Lets the controllers finish with one command before the next is timed.
const SETTLE: Duration = Duration::from_millis(500);
const MEMORY_SAMPLE: Duration = Duration::from_millis(1);

pub(super) struct Rig {
    windlass: PathBuf,
    clean_cluster: Option<Cluster>,
}

impl Rig {
    pub(super) fn new(windlass: &Path) -> Self {
        Self {
            windlass: windlass.to_owned(),
            clean_cluster: None,
        }
    }

    pub(super) fn time(
        &mut self,
        scenario: &Scenario,
        contender: &Contender,
    ) -> anyhow::Result<Vec<(Command, Duration)>> {
        let mut times = Vec::new();
        self.far_away(scenario, contender, |command, running| {
            let output = running.wait();
            times.push((command, output.elapsed));
            output
        })?;
        Ok(times)
    }

    /// The provider's peak in bytes over all commands. Sampling costs CPU, so this run is not timed.
    pub(super) fn peak_memory(
        &mut self,
        scenario: &Scenario,
        contender: &Contender,
    ) -> anyhow::Result<u64> {
        let mut peak = None;
        self.far_away(scenario, contender, |_, mut running| {
            while running.is_running() {
                peak = peak.max(running.provider_peak_memory());
                sleep(MEMORY_SAMPLE);
            }
            running.wait()
        })?;
        peak.context("no provider process was seen")
    }

    pub(super) fn list_requests(&mut self, scenario: &Scenario) -> anyhow::Result<()> {
        let windlass = self.windlass.clone();
        for contender in scenario
            .contenders
            .iter()
            .filter(|one| one.provider == Provider::Windlass)
        {
            self.on_cluster(|cluster| {
                let namespace = cluster.namespace("bench");
                let spy = Spy::on(&namespace).round_trip(COUNTING_ROUND_TRIP);
                let trial = Trial {
                    scenario,
                    contender,
                    windlass: &windlass,
                    namespace: &namespace,
                };
                trial.run(&spy.access(), |command, running| {
                    let output = running.wait();
                    let (all, chain) = (spy.requests().len(), spy.longest_chain());
                    println!(
                        "\n{}, {command}: {} connections, {all} requests, {} in sequence",
                        contender.work,
                        spy.connections(),
                        chain.len()
                    );
                    for request in chain {
                        println!("  {request}");
                    }
                    spy.reset();
                    output
                })
            })?;
        }
        Ok(())
    }

    /// CRDs outlive their releases and would spare the next run some work, so a cluster that has
    /// any is not used again.
    pub(super) fn on_cluster<T>(
        &mut self,
        work: impl FnOnce(&Cluster) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let cluster = self.clean_cluster.take().unwrap_or_else(warm_cluster);
        let result = work(&cluster)?;
        self.clean_cluster = cluster.names("crd").is_empty().then_some(cluster);
        Ok(result)
    }

    fn far_away(
        &mut self,
        scenario: &Scenario,
        contender: &Contender,
        finish: impl FnMut(Command, Running) -> Output,
    ) -> anyhow::Result<()> {
        let windlass = self.windlass.clone();
        self.on_cluster(|cluster| {
            let namespace = cluster.namespace("bench");
            let relay = Relay::to(&namespace).round_trip(ROUND_TRIP);
            Trial {
                scenario,
                contender,
                windlass: &windlass,
                namespace: &namespace,
            }
            .run(&relay.access(), finish)
        })
    }
}

/// The API server builds its schemas on first use, which no contender should pay for.
fn warm_cluster() -> Cluster {
    let cluster = Cluster::start();
    for path in [
        "/openapi/v2",
        "/openapi/v3/api/v1",
        "/openapi/v3/apis/apps/v1",
    ] {
        cluster.request("GET", path, None);
    }
    cluster
}

struct Trial<'a> {
    scenario: &'a Scenario,
    contender: &'a Contender,
    windlass: &'a Path,
    namespace: &'a Access,
}

impl Trial<'_> {
    fn run(
        &self,
        route: &Access,
        mut finish: impl FnMut(Command, Running) -> Output,
    ) -> anyhow::Result<()> {
        let Self {
            scenario,
            contender,
            windlass,
            namespace,
        } = *self;
        let repository = Relay::to_address(scenario.repository.address()).round_trip(ROUND_TRIP);
        let workspace = contender.provider.workspace(Cli::Tofu, windlass, route);
        for (path, contents) in &contender.files {
            workspace.file(path, contents);
        }
        workspace.set("repository", format!("http://{}", repository.address()));
        // Go's default, which the test bed otherwise raises.
        workspace.env("GOGC", "100");
        workspace.init();

        for &command in scenario.commands {
            workspace.set("stamp", command.stamp());
            sleep(SETTLE);
            let running = match command {
                Command::Create | Command::Update => workspace.start_apply(),
                Command::Plan => workspace.start(&["plan"]),
                Command::Destroy => workspace.start_destroy(),
            };
            evidence::check(contender, command, &finish(command, running), namespace)
                .with_context(|| {
                    format!(
                        "{}, {}: {command} did not do its work",
                        contender.work,
                        contender.provider.title()
                    )
                })?;
        }
        Ok(())
    }
}
