use serde::Serialize;
use serde_json::Value;

use crate::Dependency;
use crate::digest::Digest;
use crate::fields::Fields;

/// The exact versions that `helm dependency update` chose.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Lock {
    /// An RFC 3339 time.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub generated: String,
    pub digest: String,
    pub dependencies: Vec<Dependency>,
}

impl Lock {
    pub(crate) fn read(value: &Value) -> Result<Self, String> {
        let fields = Fields::of(value, "the content")?;
        let generated = fields.text("generated")?;
        // It goes into release records, which Helm cannot read if it is anything else.
        if !generated.is_empty() && generated.parse::<jiff::Timestamp>().is_err() {
            return Err("generated must be a time such as 2026-01-02T15:04:05Z".to_owned());
        }
        Ok(Self {
            generated,
            digest: fields.text("digest")?,
            dependencies: fields.list("dependencies", Dependency::read)?,
        })
    }

    /// Whether it was made from exactly these declarations.
    pub(crate) fn matches(&self, declared: &[Dependency]) -> bool {
        let helm_2 = std::collections::BTreeMap::from([("dependencies", declared)]);
        [
            serde_json::to_string(&(declared, &self.dependencies)),
            serde_json::to_string(&helm_2),
        ]
        .into_iter()
        .flatten()
        .map(|json| {
            json.replace('<', "\\u003c")
                .replace('>', "\\u003e")
                .replace('&', "\\u0026")
        })
        .any(|json_as_go_writes_it| Digest::of(json_as_go_writes_it) == self.digest)
    }
}
