//! An add-on as a Helm release: its catalogue entry with the user's overrides.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use helm_chart::Values;
use helm_release::{Options, Spec};
use helm_source::ChartRef;
use protocol::{At, Diagnostic};

use super::arguments::{Arguments, Override, Selection};
use super::catalogue::{Addon, Pinned};
use crate::kinds::release::{Target, Wanted, release_options};

/// Marks a release as an add-on. A failed create saves no state, and the next one knows its own
/// releases by this.
const OWNER_LABEL: &str = "windlass.dev/add-on";

impl Arguments {
    pub(super) fn wanted(&self) -> Result<BTreeMap<Addon, Wanted>> {
        let mut all = BTreeMap::<Addon, Wanted>::new();
        for addon in self.selection.installed() {
            let wanted = addon.wanted(self)?;
            let place = wanted.target.to_string();
            if let Some((other, _)) = all
                .iter()
                .find(|(_, other)| other.target.to_string() == place)
            {
                return Err(anyhow!(
                    "Add-ons {other} and {addon} are both {place}\nGive each a name of its own."
                ))
                .at(Selection::OVERRIDES);
            }
            all.insert(addon, wanted);
        }
        Ok(all)
    }
}

impl Addon {
    fn wanted(self, arguments: &Arguments) -> Result<Wanted> {
        let entry = self.entry(arguments);
        let unchanged = Override::default();
        let changes = arguments
            .selection
            .overrides
            .get(&self)
            .unwrap_or(&unchanged);

        let mut values = Values::from_json((entry.values)(arguments))?;
        for (index, text) in changes.values.iter().enumerate() {
            let field = Selection::OVERRIDES
                .key(self.as_str())
                .then(Override::VALUES)
                .index(index);
            let higher = Values::from_yaml(text.as_deref().unwrap_or_default());
            values.merge(
                higher
                    .with_context(|| format!("Cannot read the values of add-on {self}"))
                    .at(field)?,
            );
        }
        let namespace = changes.namespace.as_deref().unwrap_or(entry.namespace);
        Ok(Wanted {
            target: self.target(
                arguments,
                namespace,
                changes.name.as_deref().unwrap_or(entry.name),
            ),
            chart: reference(entry.chart, changes, arguments.chart_mirror.as_deref()),
            spec: Spec {
                values,
                labels: [(OWNER_LABEL.to_owned(), self.to_string())].into(),
                ..Spec::default()
            },
        })
    }

    pub(super) fn target(self, arguments: &Arguments, namespace: &str, name: &str) -> Target {
        let usual = release_options(&arguments.policy);
        let is_needed = arguments
            .selection
            .installed()
            .any(|other| other.follows(self, arguments));
        let options = Options {
            create_namespace: true,
            wait: usual.wait || is_needed,
            upgrade_install: arguments.upgrade_install,
            owner_label: Some(OWNER_LABEL.to_owned()),
            ..usual
        };
        Target {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            options,
        }
    }

    /// A release's error points at arguments that this resource lacks, and does not name the add-on.
    pub(super) fn blame(self, error: anyhow::Error) -> Diagnostic {
        let cause = Diagnostic::from(error);
        Diagnostic::new(format!("Add-on {self}: {}", cause.summary)).detail(cause.detail)
    }
}

fn reference(pinned: Pinned, changes: &Override, mirror: Option<&str>) -> ChartRef {
    let chart = changes.chart.as_deref().unwrap_or(pinned.name);
    let stands_alone =
        changes.repository.is_none() && (chart.starts_with('.') || chart.contains(['/', '\\']));
    let catalogued = |text: &str| (!stands_alone).then(|| text.to_owned());
    let repository = mirror
        .filter(|mirror| !mirror.is_empty())
        .unwrap_or(pinned.repository);
    ChartRef {
        chart: chart.to_owned(),
        repository: changes
            .repository
            .clone()
            .or_else(|| catalogued(repository)),
        version: changes
            .version
            .clone()
            .or_else(|| catalogued(pinned.version)),
        ..ChartRef::default()
    }
}
