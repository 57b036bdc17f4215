//! One rule tried on one resource type.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fmt::Display;
use std::sync::{Arc, MutexGuard, PoisonError};

use serde_json::{Value, json};
use testbed::{
    Access, Chart, Cli, Fault, Moment, Output, Request, Running, Spy, Workspace, text, wait_until,
};

use super::{Block, Setting, Site};
use crate::connected;
use crate::contract::rows::{ROWS, Row};

const HEARTBEAT: &str = "windlass.dev/heartbeat";

/// A workspace whose provider reaches the shared cluster through a spy.
pub(crate) struct Trial {
    pub(crate) row: &'static Row,
    pub(crate) site: Arc<Site>,
    pub(crate) spy: Spy,
    pub(crate) tf: Workspace,
    pub(crate) cli: Cli,
    _exclusive: Option<MutexGuard<'static, ()>>,
}

impl Trial {
    /// The CLI alternates from row to row, and with `turn` from rule to rule.
    pub(crate) fn new(row: &'static Row, turn: usize) -> Self {
        let position = ROWS
            .iter()
            .position(|other| other.resource_type == row.resource_type)
            .unwrap();
        let cli = chosen_cli().unwrap_or(Cli::BOTH[(position + turn) % 2]);
        println!("Trying {} with {cli}.", row.resource_type);
        let exclusive = row
            .exclusive
            .map(|lock| lock.lock().unwrap_or_else(PoisonError::into_inner));
        let site = Arc::new(Site::new(row));
        let spy = Spy::on(&site);
        let tf = workspace(cli, &spy.access());
        Self {
            row,
            site,
            spy,
            tf,
            cli,
            _exclusive: exclusive,
        }
    }

    pub(crate) fn block(&self, setting: Setting) -> Block {
        self.site.block(setting)
    }

    pub(crate) fn address(&self) -> String {
        self.block(Setting::First).address()
    }

    pub(crate) fn configure(&self, configuration: impl Display) -> &Workspace {
        self.tf.write(configuration.to_string());
        &self.tf
    }

    #[track_caller]
    pub(crate) fn apply(&self, configuration: impl Display) -> Output {
        self.configure(configuration).apply()
    }

    /// Another workspace, with a state of its own, behind the same spy.
    pub(crate) fn second_state(&self, configuration: impl Display) -> Workspace {
        let tf = workspace(self.cli, &self.spy.access());
        tf.write(configuration.to_string());
        tf
    }

    /// Starts an apply, and kills the provider after the first write that makes `is_due` true.
    #[track_caller]
    pub(crate) fn apply_and_kill(
        &self,
        block: Block,
        is_due: impl Fn(&Site) -> bool + Send + Sync + 'static,
    ) {
        let (site, handle) = (self.site.clone(), self.tf.handle());
        let kill = move || {
            if is_due(&site) {
                handle.kill_provider();
            }
        };
        self.spy
            .always(Request::is_write, Fault::call(Moment::After, kill));
        self.configure(block).apply_error();
        self.spy.heal();

        // A release's lock outlives its holder by 30 seconds, which the test need not sit through.
        let expired = json!({"metadata": {"annotations": {HEARTBEAT: "2020-01-01T00:00:00Z"}}});
        for (path, object) in self.written() {
            if object["metadata"]["annotations"][HEARTBEAT].is_string() {
                self.site.request("PATCH", &path, Some(expired.clone()));
            }
        }
    }

    /// Waits until a create has written the row's field and has begun to watch.
    #[track_caller]
    pub(crate) fn wait_for_watch(&self, create: &mut Running) {
        let is_watching = || {
            self.site.setting() == Some(Setting::First)
                && self.spy.requests().iter().any(Request::is_watch)
        };
        wait_until("a watch", || is_watching() || !create.is_running());
        assert!(create.is_running(), "the create did not wait");
    }

    #[track_caller]
    pub(crate) fn assert_in_state(&self, expected: bool) {
        assert_eq!(
            self.tf.addresses().contains(&self.address()),
            expected,
            "{}",
            self.tf.state_text()
        );
    }

    #[track_caller]
    pub(crate) fn without_writes<T>(&self, action: impl FnOnce() -> T) -> T {
        let earlier = self.spy.writes().len();
        let result = action();
        let mut writes = self.spy.writes().split_off(earlier);
        // A create may try a write that is guarded so that it fails on any object that exists.
        writes.retain(|request| request.status != Some(409));
        assert!(
            writes.is_empty(),
            "expected no writes, but there were {writes:#?}"
        );
        result
    }

    /// Strikes every write to the object that has the row's field, until the spy is healed.
    pub(crate) fn strike_writes(&self, fault: Fault) {
        let path = self.site.path();
        self.spy.always(
            move |request| request.is_write() && target(request) == path,
            fault,
        );
    }

    /// Every object that the provider has written and that exists, by its path in the API.
    pub(crate) fn written(&self) -> BTreeMap<String, Value> {
        let paths: BTreeSet<_> = self.spy.writes().iter().map(target).collect();
        paths
            .into_iter()
            .filter_map(|path| self.site.read(&path).map(|object| (path, object)))
            .collect()
    }

    /// Like [`Trial::written`], without Helm's release records.
    pub(crate) fn objects(&self) -> BTreeMap<String, Value> {
        let mut objects = self.written();
        objects.retain(|_, object| object["metadata"]["labels"]["owner"] != "helm");
        objects
    }

    pub(crate) fn uids(&self) -> BTreeMap<String, Value> {
        self.objects()
            .into_iter()
            .map(|(path, object)| (path, object["metadata"]["uid"].clone()))
            .collect()
    }

    /// Asserts that each of these objects is still the one that it was.
    #[track_caller]
    pub(crate) fn assert_survived(&self, uids: &BTreeMap<String, Value>) {
        for (path, uid) in uids {
            let live = self.site.read(path).unwrap_or_default();
            assert_eq!(&live["metadata"]["uid"], uid, "{path} was deleted");
            assert!(
                live["metadata"]["deletionTimestamp"].is_null(),
                "{path} is being deleted"
            );
        }
    }
}

/// The one CLI that `WINDLASS_CONTRACT_CLI` asks for.
fn chosen_cli() -> Option<Cli> {
    let name = env::var("WINDLASS_CONTRACT_CLI").ok()?;
    let cli = Cli::BOTH.into_iter().find(|cli| cli.to_string() == name);
    Some(cli.expect("WINDLASS_CONTRACT_CLI is tofu or terraform"))
}

fn workspace(cli: Cli, cluster: &Access) -> Workspace {
    let tf = connected(cli, cluster);
    tf.chart(&chart());
    tf
}

/// The path of the object that a write is about.
fn target(write: &Request) -> String {
    match write.method.as_str() {
        "POST" => format!("{}/{}", write.path, text(&write.json()["metadata"]["name"])),
        _ => write.path.clone(),
    }
}

/// The chart of every release: a ConfigMap with the value `message`, and the YAML in `objects`.
fn chart() -> Chart {
    let config_map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  message: {{ .Values.message | quote }}\n";
    let secret = "{{ with .Values.password }}\napiVersion: v1\nkind: Secret\nmetadata:\n  name: web\ndata:\n  password: {{ b64enc . }}\n{{ end }}";
    Chart::new("web")
        .values("message: hello\nobjects: ''\n")
        .template("configmap.yaml", config_map)
        .template("secret.yaml", secret)
        .template("objects.yaml", "{{ .Values.objects }}")
}
