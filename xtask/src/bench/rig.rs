//! Runs a contender's commands against a cluster and a repository that are 30 ms away.

use std::fs;
use std::iter::repeat_n;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Context;
use testbed::{Access, Cli, Cluster, Output, Relay, Running, Spy, Workspace};

use super::evidence::Evidence;
use super::figures::Command;
use super::scenarios::{Cache, Contender, Scenario};
use super::{Options, evidence, idle};
use crate::provider::Provider;

const ROUND_TRIP: Duration = Duration::from_millis(30);
/// Long enough that concurrent requests overlap even on a busy machine.
const COUNTING_ROUND_TRIP: Duration = Duration::from_millis(200);
/// Lets the controllers finish with one command before the next is timed.
const SETTLE: Duration = Duration::from_millis(500);
/// A plan changes nothing and is short, so each run times it several times.
const PLANS: usize = 3;
const MEMORY_SAMPLE: Duration = Duration::from_millis(1);

pub(super) struct Rig {
    setup: Setup,
    clean_cluster: Option<Cluster>,
}

#[derive(Clone)]
struct Setup {
    windlass: PathBuf,
    idle: PathBuf,
    idle_schemas: String,
    logs: Option<PathBuf>,
}

impl Rig {
    pub(super) fn new(options: &Options) -> anyhow::Result<Self> {
        let logs = options.logs.as_ref().map(|folder| {
            fs::create_dir_all(folder)?;
            fs::canonicalize(folder)
        });
        Ok(Self {
            setup: Setup {
                windlass: options.provider.clone(),
                idle: options.idle.clone(),
                idle_schemas: idle::schemas(&options.provider)?,
                logs: logs
                    .transpose()
                    .context("cannot make the folder for --logs")?,
            },
            clean_cluster: None,
        })
    }

    pub(super) fn time(
        &mut self,
        scenario: &Scenario,
        contender: &Contender,
    ) -> anyhow::Result<Vec<(Command, Duration)>> {
        let mut times = Vec::new();
        self.far_away(scenario, contender, PLANS, |command, running| {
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
        self.far_away(scenario, contender, 1, |_, mut running| {
            while running.is_running() {
                peak = peak.max(running.provider_peak_memory());
                sleep(MEMORY_SAMPLE);
            }
            running.wait()
        })?;
        peak.context("no provider process was seen")
    }

    pub(super) fn list_requests(&mut self, scenario: &Scenario) -> anyhow::Result<()> {
        let setup = self.setup.clone();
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
                    setup: &setup,
                    namespace: &namespace,
                    plans: 1,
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
        plans: usize,
        finish: impl FnMut(Command, Running) -> Output,
    ) -> anyhow::Result<()> {
        let setup = self.setup.clone();
        self.on_cluster(|cluster| {
            let namespace = cluster.namespace("bench");
            let relay = Relay::to(&namespace).round_trip(ROUND_TRIP);
            Trial {
                scenario,
                contender,
                setup: &setup,
                namespace: &namespace,
                plans,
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
    setup: &'a Setup,
    namespace: &'a Access,
    plans: usize,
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
            setup,
            namespace,
            plans,
        } = *self;
        let grounds = contender.grounds.iter().map(|main| self.lay(main));
        let grounds: Vec<_> = grounds.collect();
        let repository = Relay::to_address(scenario.repository.address()).round_trip(ROUND_TRIP);
        let workspace = self.workspace(route, &repository);
        let is_preview = matches!(contender.evidence, Evidence::Previewed);
        if is_preview {
            workspace.set("stamp", Command::Create.stamp());
            workspace.apply();
        }

        let plans = if contender.cache == Cache::Empty {
            1
        } else {
            plans
        };
        let repeated =
            |&command| repeat_n(command, if command == Command::Plan { plans } else { 1 });
        if contender.cache == Cache::Warmed {
            workspace.set("stamp", Command::Plan.stamp());
            workspace.run(&["plan"]).assert_success();
        }

        let mut previous = None;
        for command in contender.commands.iter().flat_map(repeated) {
            let stamped_as = if is_preview { Command::Update } else { command };
            workspace.set("stamp", stamped_as.stamp());
            if let Some(logs) = &setup.logs {
                let name = format!(
                    "{}, {:?}, {command}.log",
                    contender.work, contender.provider
                );
                workspace.env("TF_LOG_PATH", logs.join(name));
                workspace.env("TF_LOG_CORE", "info");
                workspace.env("TF_LOG_PROVIDER", "trace");
            }
            if previous.replace(command) != Some(Command::Plan) && !contender.provider.is_stand_in()
            {
                sleep(SETTLE);
            }
            let running = match command {
                Command::Create | Command::Update => workspace.start_apply(),
                Command::Plan if self.is_query() => workspace.start(&["query"]),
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
        let applied = grounds.iter().chain(is_preview.then_some(&workspace));
        for workspace in applied.rev() {
            workspace.destroy();
        }
        Ok(())
    }

    fn workspace(&self, route: &Access, repository: &Relay) -> Workspace {
        let (provider, setup) = (self.contender.provider, self.setup);
        let binary = if provider.is_stand_in() {
            &setup.idle
        } else {
            &setup.windlass
        };
        let cli = if self.is_query() {
            Cli::Terraform
        } else {
            Cli::Tofu
        };
        let workspace = provider.workspace(cli, binary, route);
        for (path, contents) in &self.contender.files {
            workspace.file(path, contents);
        }
        workspace.set("repository", format!("http://{}", repository.address()));
        // Go's default, which the test bed otherwise raises.
        workspace.env("GOGC", "100");
        if provider.is_stand_in() {
            workspace.env("IDLE_SCHEMAS", &setup.idle_schemas);
        }
        if provider == Provider::Waiting {
            workspace.env("IDLE_ROUND_TRIP_MS", ROUND_TRIP.as_millis().to_string());
        }
        workspace.init();
        workspace
    }

    fn is_query(&self) -> bool {
        matches!(self.contender.evidence, Evidence::Listed(_))
    }

    /// Applies what the contender expects to find, untimed and with no distance.
    fn lay(&self, main: &str) -> Workspace {
        let ground = Provider::Windlass.workspace(Cli::Tofu, &self.setup.windlass, self.namespace);
        ground.set("repository", self.scenario.repository.url());
        ground.set("stamp", Command::Create.stamp());
        ground.write(main);
        ground.apply();
        ground
    }
}
