//! What `Chart.yaml` says. Fields stand in Helm's order, which the digest in a lock file depends on.

use std::collections::{BTreeMap, BTreeSet};

use go_semver::{Constraints, Version};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fields::{self, Fields};
use crate::limits::MAX_DEPENDENCIES;

/// A chart's description of itself. An empty string means that a field is unset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", try_from = "Value")]
pub struct Metadata {
    #[serde(skip_serializing_if = "is_unset")]
    pub name: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub home: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub sources: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub version: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub description: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub keywords: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub maintainers: Vec<Maintainer>,
    #[serde(skip_serializing_if = "is_unset")]
    pub icon: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub api_version: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub condition: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub tags: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub app_version: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub deprecated: bool,
    #[serde(skip_serializing_if = "is_unset")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub kube_version: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub dependencies: Vec<Dependency>,
    #[serde(rename = "type", skip_serializing_if = "is_unset")]
    pub chart_type: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Maintainer {
    #[serde(skip_serializing_if = "is_unset")]
    pub name: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub email: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub url: String,
}

/// A subchart that a chart declares.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Dependency {
    pub name: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub version: String,
    pub repository: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub condition: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub enabled: bool,
    #[serde(rename = "import-values", skip_serializing_if = "is_unset")]
    pub import_values: Vec<Value>,
    #[serde(skip_serializing_if = "is_unset")]
    pub alias: String,
}

fn is_unset<T: Default + PartialEq>(field: &T) -> bool {
    *field == T::default()
}

impl TryFrom<Value> for Metadata {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let fields = Fields::of(&value, "the content")?;
        Ok(Self {
            name: line(fields, "name")?,
            home: line(fields, "home")?,
            sources: lines(fields, "sources")?,
            version: fields.text("version")?,
            description: line(fields, "description")?,
            keywords: lines(fields, "keywords")?,
            maintainers: fields.list("maintainers", Maintainer::read)?,
            icon: line(fields, "icon")?,
            api_version: fields.text("apiVersion")?,
            condition: line(fields, "condition")?,
            tags: line(fields, "tags")?,
            app_version: line(fields, "appVersion")?,
            deprecated: fields.flag("deprecated")?,
            annotations: fields.text_map("annotations")?,
            kube_version: line(fields, "kubeVersion")?,
            dependencies: fields.list("dependencies", Dependency::read)?,
            chart_type: fields.text("type")?,
        })
    }
}

impl Metadata {
    /// Why Helm would refuse the chart, if it would.
    pub fn validate(&self) -> Result<(), String> {
        let Self {
            name,
            version,
            api_version,
            ..
        } = self;
        if !matches!(api_version.as_str(), "" | "v1" | "v2") {
            return Err(format!(
                "apiVersion {api_version:?} is not supported; it must be v1 or v2"
            ));
        }
        if matches!(name.as_str(), "" | "." | "..") || name.contains('/') {
            return Err(format!(
                "name must be set and must not be a path, but is {name:?}"
            ));
        }
        if Version::parse(version).is_err() {
            return Err(format!(
                "version must be a semantic version such as 1.0.0, but is {version:?}"
            ));
        }
        if !matches!(self.chart_type.as_str(), "" | "application" | "library") {
            return Err("type must be application or library".to_owned());
        }
        if self.dependencies.len() > MAX_DEPENDENCIES {
            return Err(format!(
                "there are more than {MAX_DEPENDENCIES} dependencies"
            ));
        }
        let mut seen = BTreeSet::new();
        for dependency in &self.dependencies {
            let name = dependency.local_name();
            if !dependency
                .alias
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
            {
                return Err(format!(
                    "the alias {name:?} may hold only letters, digits, '_' and '-'"
                ));
            }
            if !seen.insert(name) {
                return Err(format!(
                    "more than one dependency has the name or alias {name:?}"
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn is_library(&self) -> bool {
        self.chart_type == "library"
    }
}

impl Maintainer {
    fn read(value: &Value) -> Result<Self, String> {
        let fields = entry(value, "each maintainer")?;
        Ok(Self {
            name: line(fields, "name")?,
            email: line(fields, "email")?,
            url: line(fields, "url")?,
        })
    }
}

impl Dependency {
    pub(crate) fn read(value: &Value) -> Result<Self, String> {
        let fields = entry(value, "each dependency")?;
        Ok(Self {
            name: line(fields, "name")?,
            version: line(fields, "version")?,
            repository: line(fields, "repository")?,
            condition: line(fields, "condition")?,
            tags: lines(fields, "tags")?,
            enabled: fields.flag("enabled")?,
            import_values: fields.list("import-values", |item| Ok(item.clone()))?,
            alias: fields.text("alias")?,
        })
    }

    /// Whether a chart has this name and a version in this range.
    pub fn is_met_by(&self, chart: &Metadata) -> bool {
        self.name == chart.name && in_range(&self.version, &chart.version)
    }

    /// What the parent calls it.
    pub(crate) fn local_name(&self) -> &str {
        if self.alias.is_empty() {
            &self.name
        } else {
            &self.alias
        }
    }
}

/// As in Helm, nothing is in a range that does not parse.
pub(crate) fn in_range(range: &str, version: &str) -> bool {
    Constraints::parse(range)
        .is_ok_and(|range| Version::parse(version).is_ok_and(|version| range.matches(&version)))
}

fn entry<'a>(value: &'a Value, subject: &str) -> Result<Fields<'a>, String> {
    if value.is_null() {
        return Err(format!("{subject} must be a map"));
    }
    Fields::of(value, subject)
}

fn line(fields: Fields, name: &str) -> Result<String, String> {
    fields.text(name).map(|text| printable(&text))
}

fn lines(fields: Fields, name: &str) -> Result<Vec<String>, String> {
    fields.list(name, |item| {
        fields::text(item, &format!("each of {name}")).map(|text| printable(&text))
    })
}

/// Helm turns all whitespace into spaces and drops what does not print.
fn printable(text: &str) -> String {
    let invisible = |c: &char| {
        c.is_control()
            || matches!(c, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}')
            || matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{FEFF}')
    };
    text.chars()
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .filter(|c| !invisible(c))
        .collect()
}
