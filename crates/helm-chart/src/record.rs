//! A chart as it is stored in a release's record.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::chart::File;
use crate::digest::Digest;
use crate::resolve::{Resolver, to_json};
use crate::values::Comparable;
use crate::{Chart, Error, Values};

impl Chart {
    /// The `chart` of a release's record. It holds no subcharts, only the defaults of those that `values` enable.
    pub fn record(&self, values: &Values) -> Result<Value, Error> {
        let resolved = Resolver::new().resolve(self, values)?;
        let content = &self.content;
        Ok(json!({
            "metadata": resolved.metadata,
            "lock": content.lock,
            "templates": stored(&content.templates),
            "values": to_json(&resolved.defaults)?,
            "schema": content.schema.as_ref().map(|schema| STANDARD.encode(schema)),
            "files": stored(&content.files),
        }))
    }
}

fn stored(files: &[File]) -> Option<Value> {
    let stored = files
        .iter()
        .map(|file| json!({"name": file.name, "data": STANDARD.encode(&file.data)}));
    (!files.is_empty()).then(|| stored.collect())
}

/// A digest of a record's `chart` that is the same whether Helm 3, Helm 4 or Windlass wrote the record.
/// It leaves out the defaults that `given` replaces.
pub fn record_digest(chart: &Value, given: &Values) -> String {
    let files = [&chart["templates"], &chart["files"]]
        .into_iter()
        .filter_map(Value::as_array)
        .flatten();
    let mut files: Vec<_> = files
        .map(|file| (text(&file["name"]), text(&file["data"])))
        .collect();
    files.sort_unstable();
    let mut digest = Digest::new();
    let defaults = Comparable {
        recorded: &chart["values"],
        given: given.as_value(),
    };
    let described = [Comparable::whole(&chart["metadata"]), defaults];
    digest.add(serde_json::to_vec(&described).unwrap_or_default());
    digest.add(text(&chart["schema"]));
    for (name, data) in files {
        digest.add(name);
        digest.add(data);
    }
    digest.finish()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
