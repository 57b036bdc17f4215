//! Small charts, made in a test.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::text;
use crate::system::write_file;

#[derive(Clone, Debug)]
#[must_use]
pub struct Chart {
    pub(crate) metadata: Value,
    files: BTreeMap<String, Vec<u8>>,
}

impl Chart {
    /// An empty chart of version 1.0.0.
    pub fn new(name: &str) -> Self {
        let metadata = json!({"apiVersion": "v2", "name": name, "version": "1.0.0"});
        Self {
            metadata,
            files: BTreeMap::new(),
        }
    }

    /// A ConfigMap, a Deployment and a Service, all named after the release. Its values are
    /// `message`, `replicas` and `image`; a new message rolls the pods.
    pub fn web() -> Self {
        Self::new("web")
            .values(include_str!("../charts/web/values.yaml"))
            .template(
                "configmap.yaml",
                include_str!("../charts/web/templates/configmap.yaml"),
            )
            .template(
                "deployment.yaml",
                include_str!("../charts/web/templates/deployment.yaml"),
            )
            .template(
                "service.yaml",
                include_str!("../charts/web/templates/service.yaml"),
            )
    }

    pub fn name(&self) -> &str {
        text(&self.metadata["name"])
    }

    pub fn named(self, name: &str) -> Self {
        self.metadata("name", name)
    }

    pub fn version(self, version: &str) -> Self {
        self.metadata("version", version)
    }

    /// Sets a field of `Chart.yaml`.
    pub fn metadata(mut self, field: &str, value: impl Serialize) -> Self {
        self.metadata[field] = json!(value);
        self
    }

    pub fn values(self, yaml: impl AsRef<[u8]>) -> Self {
        self.file("values.yaml", yaml)
    }

    pub fn template(self, name: &str, template: impl AsRef<[u8]>) -> Self {
        self.file(&format!("templates/{name}"), template)
    }

    pub fn file(mut self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        self.files
            .insert(path.to_owned(), contents.as_ref().to_vec());
        self
    }

    #[track_caller]
    pub fn without(mut self, path: &str) -> Self {
        assert!(self.files.remove(path).is_some(), "the chart has no {path}");
        self
    }

    pub fn subchart(self, subchart: &Self) -> Self {
        subchart
            .contents()
            .into_iter()
            .fold(self, |chart, (path, contents)| {
                chart.file(&format!("charts/{}/{path}", subchart.name()), contents)
            })
    }

    /// Adds a Job called `RELEASE-name` that runs once at these comma-separated events.
    pub fn hook(self, name: &str, events: &str, image: impl AsRef<str>) -> Self {
        let image = image.as_ref();
        let job = format!(
            "apiVersion: batch/v1
kind: Job
metadata:
  name: {{{{ .Release.Name }}}}-{name}
  annotations:
    helm.sh/hook: {events}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: {name}
          image: {image}
          args: [-v] # Makes the pause image exit at once on a full cluster.
"
        );
        self.template(&format!("{name}.yaml"), job)
    }

    /// Writes the chart to `parent/NAME`, in place of what was there.
    pub fn write(&self, parent: impl AsRef<Path>) -> PathBuf {
        let folder = parent.as_ref().join(self.name());
        let _ = fs::remove_dir_all(&folder);
        for (path, contents) in self.contents() {
            write_file(&folder.join(path), contents);
        }
        folder
    }

    /// The chart as a `.tgz`.
    pub fn archive(&self) -> Vec<u8> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for (path, contents) in self.contents() {
            let mut header = tar::Header::new_ustar();
            header.set_size(contents.len() as u64);
            header.set_mode(0o644);
            archive
                .append_data(
                    &mut header,
                    format!("{}/{path}", self.name()),
                    contents.as_slice(),
                )
                .expect("a relative path");
        }
        archive
            .into_inner()
            .and_then(GzEncoder::finish)
            .expect("writing to memory")
    }

    fn contents(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = self.files.clone();
        files.entry("Chart.yaml".to_owned()).or_insert_with(|| {
            let fields = self.metadata.as_object().into_iter().flatten();
            fields
                .flat_map(|(field, value)| format!("{field}: {value}\n").into_bytes())
                .collect()
        });
        files
    }
}
