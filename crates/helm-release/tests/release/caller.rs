//! Stands where the provider does: keeps what was last applied between calls, and connects afresh for each, as a new process would.

use std::sync::{Arc, LazyLock, Mutex};

use helm_chart::Values;
use helm_release::{
    Call, Converged, Driver, Error, Failure, LastApplied, Observation, Options, Plan, Release,
    Spec, SyncStatus,
};
use kube_client::{Cluster, Settings};
use serde_json::Value;
use testbed::{Access, Chart};
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// The provider needs every call to be `Send`.
fn block_on<T>(call: impl Future<Output = T> + Send) -> T {
    RUNTIME.block_on(call)
}

/// Manages the release `web`.
#[derive(Clone)]
pub(crate) struct Caller {
    pub access: Access,
    pub driver: Driver,
    pub chart: Chart,
    pub spec: Spec,
    pub options: Options,
    pub call: Call,
    pub last_applied: Option<LastApplied>,
    pub secrets: Arc<Mutex<Vec<String>>>,
}

impl Caller {
    pub(crate) fn new(access: &Access, chart: Chart) -> Self {
        let secrets = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&secrets);
        let call = Call {
            on_secret: Some(Arc::new(move |secret| {
                heard.lock().unwrap().push(secret.to_owned());
            })),
            ..Call::default()
        };
        Self {
            access: access.clone(),
            driver: Driver::Secret,
            chart,
            spec: Spec::default(),
            options: Options {
                token: Some(uuid::Uuid::new_v4().to_string()),
                ..Options::default()
            },
            call,
            last_applied: None,
            secrets,
        }
    }

    /// Another resource with the same arguments, which has its own token and no state.
    pub(crate) fn twin(&self) -> Self {
        let mut twin = self.clone();
        twin.options.token = Some(uuid::Uuid::new_v4().to_string());
        twin.last_applied = None;
        twin
    }

    pub(crate) fn set(&mut self, yaml: &str) -> &mut Self {
        self.spec.values = values(yaml);
        self
    }

    fn release(&self) -> Release {
        let (key, value) = helm_release::marks::RECORD_LABEL;
        let cluster = Cluster::new(Settings {
            config_raw: Some(self.access.kubeconfig_text()),
            unlisted_label: Some((key.to_owned(), value.to_owned())),
            ..Settings::default()
        });
        Release::new(cluster, self.driver, self.access.namespace_name(), "web")
    }

    fn fresh_call(&self) -> Call {
        Call {
            render_cache: Arc::default(),
            ..self.call.clone()
        }
    }

    fn loaded(&self) -> helm_chart::Chart {
        helm_chart::Chart::from_archive(&self.chart.archive()).unwrap()
    }

    fn remember(&mut self, observation: &Observation) {
        let stored = serde_json::to_string(&observation.last_applied).unwrap();
        self.last_applied = Some(serde_json::from_str(&stored).unwrap());
    }

    pub(crate) fn try_converge(&mut self) -> Result<Converged, Failure> {
        let result = block_on(self.release().converge(
            self.last_applied.as_ref(),
            &self.loaded(),
            &self.spec,
            &self.options,
            &self.fresh_call(),
        ));
        match &result {
            Ok(converged) => {
                self.options.is_imported = false;
                self.remember(&converged.observation);
            }
            Err(Failure {
                observation: Some(observation),
                ..
            }) if self.last_applied.is_some() => self.remember(observation),
            Err(_) => {}
        }
        result
    }

    #[track_caller]
    pub(crate) fn converge(&mut self) -> Converged {
        self.try_converge()
            .map_err(|failure| failure.error.to_string())
            .unwrap()
    }

    /// The error's text.
    #[track_caller]
    pub(crate) fn fail(&mut self) -> String {
        let error = self.try_converge().err().expect("it converged").error;
        format!("{}: {error}", error.summary())
    }

    #[track_caller]
    pub(crate) fn repair(&mut self) -> Observation {
        let result = block_on(self.release().repair(
            self.last_applied.as_ref().unwrap(),
            &self.options,
            &self.fresh_call(),
        ));
        let observation = result
            .map_err(|failure| failure.error.to_string())
            .unwrap()
            .observation;
        self.remember(&observation);
        observation
    }

    /// If nothing has been applied yet, this is an import.
    pub(crate) fn try_observe(&mut self) -> Result<Option<Observation>, Error> {
        self.options.is_imported |= self.last_applied.is_none();
        let observation = block_on(self.release().observe(
            &self.last_applied.clone().unwrap_or_default(),
            &self.options,
            &self.fresh_call(),
        ))?;
        Ok(observation.inspect(|observation| self.remember(observation)))
    }

    #[track_caller]
    pub(crate) fn observe(&mut self) -> Observation {
        self.try_observe().unwrap().expect("it is absent")
    }

    /// Whether a refresh and a plan would find nothing to do.
    #[track_caller]
    pub(crate) fn is_settled(&mut self) -> bool {
        self.observe().drift.is_empty() && self.sync_status() == SyncStatus::InSync
    }

    pub(crate) fn sync_status(&self) -> SyncStatus {
        let last_applied = self.last_applied.as_ref().unwrap();
        last_applied.sync_status(&self.loaded().digest(), &self.spec)
    }

    pub(crate) fn plan(&self) -> Result<Plan, Error> {
        block_on(self.release().plan(
            self.last_applied.as_ref(),
            &self.loaded(),
            &self.spec,
            &self.options,
            &self.fresh_call(),
        ))
    }

    #[track_caller]
    pub(crate) fn plan_and_converge(&mut self, between: impl FnOnce(&Self)) {
        self.try_plan_and_converge(between).unwrap();
    }

    /// Plans and converges in one process, as Terraform's apply does.
    pub(crate) fn try_plan_and_converge(
        &mut self,
        between: impl FnOnce(&Self),
    ) -> Result<(), String> {
        let (release, chart, call) = (self.release(), self.loaded(), self.fresh_call());
        let (last_applied, spec, options) = (self.last_applied.as_ref(), &self.spec, &self.options);
        block_on(release.plan(last_applied, &chart, spec, options, &call)).unwrap();
        between(self);
        let result = block_on(release.converge(last_applied, &chart, spec, options, &call));
        let converged = result.map_err(|failure| failure.error.to_string())?;
        self.remember(&converged.observation);
        Ok(())
    }

    pub(crate) fn check_vacant(&self) -> Result<(), Error> {
        block_on(
            self.release()
                .check_vacant(&self.options, &self.fresh_call()),
        )
    }

    pub(crate) fn finish(&mut self) -> Result<(), Error> {
        let (last_applied, call) = (self.last_applied.as_ref().unwrap(), self.fresh_call());
        let finished = block_on(self.release().finish(last_applied, &self.options, &call))?;
        self.last_applied = Some(finished);
        Ok(())
    }

    pub(crate) fn data_at_stake(&self) -> Vec<String> {
        let (last_applied, call) = (self.last_applied.as_ref().unwrap(), self.fresh_call());
        let data = block_on(
            self.release()
                .data_at_stake(last_applied, &self.options, &call),
        );
        data.unwrap().into_iter().map(|it| it.name).collect()
    }

    pub(crate) fn uninstall(&self) -> Result<Vec<String>, Error> {
        block_on(self.release().uninstall(
            &self.last_applied.clone().unwrap_or_default(),
            &self.options,
            &self.fresh_call(),
        ))
    }

    /// Each revision and its status, such as `1 superseded`.
    pub(crate) fn history(&self) -> Vec<String> {
        let label = |record: &Value, key: &str| {
            record["metadata"]["labels"][key]
                .as_str()
                .unwrap()
                .to_owned()
        };
        let records = self
            .access
            .select(&self.driver.to_string(), "owner=helm,name=web");
        records
            .iter()
            .map(|record| format!("{} {}", label(record, "version"), label(record, "status")))
            .collect()
    }

    /// Upgrades or installs this chart with the Helm CLI.
    pub(crate) fn helm_upgrade(&self, arguments: &[&str]) {
        let folder = testbed::scratch();
        let chart = self.chart.write(folder.path());
        self.access.helm(
            &[
                &["upgrade", "--install", "web", chart.to_str().unwrap()],
                arguments,
            ]
            .concat(),
        );
    }

    pub(crate) fn message(&self) -> Value {
        self.access.get("configmap", "web")["data"]["message"].clone()
    }
}

pub(crate) fn preview(plan: &Plan) -> String {
    plan.changes.to_text(&str::to_owned)
}

pub(crate) fn values(yaml: &str) -> Values {
    Values::from_yaml(yaml).unwrap()
}

/// A ConfigMap's template. `annotations` is the inside of a flow map.
pub(crate) fn config_map(name: &str, annotations: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  annotations: {{{annotations}}}\n"
    )
}

/// A Secret whose password differs in each render.
pub(crate) const RANDOM_SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData:\n  password: p{{ randAlphaNum 16 }}\n";

pub(crate) fn unpullable() -> String {
    format!("image: {}", testbed::image::UNPULLABLE)
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
