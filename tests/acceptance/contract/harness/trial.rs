//! One rule tried on one resource type.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::{MutexGuard, PoisonError};

use serde_json::Value;
use testbed::{Chart, Cli, Fault, Output, Request, Spy, Workspace, text};

use super::{Block, Setting, Site};
use crate::connected;
use crate::contract::rows::{ROWS, Row};

/// A workspace whose provider reaches the shared cluster through a spy.
pub(crate) struct Trial {
    pub(crate) row: &'static Row,
    pub(crate) site: Site,
    pub(crate) spy: Spy,
    pub(crate) tf: Workspace,
    _exclusive: Option<MutexGuard<'static, ()>>,
}

impl Trial {
    /// The CLI alternates from row to row, and with `turn` from rule to rule.
    pub(crate) fn new(row: &'static Row, turn: usize) -> Self {
        let position = ROWS
            .iter()
            .position(|other| other.resource_type == row.resource_type)
            .unwrap();
        let cli = Cli::BOTH[(position + turn) % 2];
        println!("Trying {} with {cli}.", row.resource_type);
        let exclusive = row
            .exclusive
            .map(|lock| lock.lock().unwrap_or_else(PoisonError::into_inner));
        let site = Site::new(row);
        let spy = Spy::on(&site);
        let tf = connected(cli, &spy.access());
        tf.chart(&chart());
        Self {
            row,
            site,
            spy,
            tf,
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
        let writes = self.spy.writes().split_off(earlier);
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
