//! What a release is given, and what that asks of the engine.

use anyhow::{Context, Result, ensure};
use helm_chart::KeyPath;
use helm_release::{Options, RESERVED_LABELS, Spec, WriteOnly};
use protocol::{At, Model, Parsed, Report};

use crate::arguments::{ChartArguments, Naming, RenderArguments, ValueArguments, secret_values};
use crate::kinds::release::ReleaseId;
use crate::validated::Labels;

/// Installs a Helm chart as a real Helm release, which the `helm` CLI can list, inspect and roll back.
///
/// A refresh notices objects that were edited or deleted by hand, and revisions that someone else made.
/// An apply that fails or is killed is resumed by the next one.
#[derive(Model)]
#[attribute(validate = Self::check)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is an independent argument"
)]
pub(crate) struct HelmRelease {
    #[attribute(flatten)]
    pub(super) naming: Naming,
    #[attribute(flatten)]
    pub(super) source: ChartArguments,
    #[attribute(flatten)]
    pub(super) given: ValueArguments,
    #[attribute(flatten)]
    rendering: RenderArguments,
    /// Looks for a newer version on every plan. Otherwise the version that `version` first resolved
    /// to is kept until `chart`, `repository` or `version` changes.
    #[attribute(default)]
    pub(super) auto_upgrade: bool,
    /// The password for the repository, in a form that is never stored.
    #[attribute(write_only)]
    pub(super) repository_password_wo: Option<String>,
    /// YAML that wins over all other values and never reaches state or plan files. It is sent when
    /// `values_wo_version` changes; other upgrades take these values from the release's record.
    #[attribute(write_only)]
    values_wo: Option<String>,
    /// Change it to send `values_wo` again.
    values_wo_version: Option<i64>,
    /// Keys that someone else sets with `helm upgrade`, such as `image.tag`. Their live values are kept.
    #[attribute(optional)]
    ignore_values: Vec<Parsed<KeyPath>>,
    /// Creates the namespace if it is missing. Destroying the release leaves it.
    #[attribute(default)]
    create_namespace: bool,
    /// The text that `helm history` shows for each new revision.
    description: Option<String>,
    /// Labels for the release's records, by which `helm list --selector` finds it.
    #[attribute(optional, validate = check_labels)]
    labels: Labels,
    /// How many revisions to keep. 0 keeps all.
    #[attribute(default = 10)]
    max_history: usize,
    /// With `wait`, also waits until the chart's Jobs have completed.
    #[attribute(default)]
    wait_for_jobs: bool,
    /// Undoes an install or upgrade that fails, but never deletes what it adopted. It implies `wait`.
    #[attribute(default)]
    atomic: bool,
    /// Deletes the objects that a failed upgrade added.
    #[attribute(default)]
    cleanup_on_fail: bool,
    /// Runs none of the chart's hooks, apart from those that `run_tests` asks for.
    #[attribute(default)]
    disable_hooks: bool,
    /// Runs the chart's `test` hooks after an install or upgrade, as `helm test` does, even with `disable_hooks`. A failure fails
    /// the apply, and `atomic` undoes it. It implies `wait`.
    #[attribute(default)]
    run_tests: bool,
    /// Neither installs nor upgrades what is in the chart's `crds/`.
    #[attribute(default)]
    skip_crds: bool,
    /// Lets a create take over a release of this name that already exists, by upgrading it.
    #[attribute(default)]
    upgrade_install: bool,
    /// Fills the outputs `manifest` and `resources`. Each holds all of the release's YAML, which can add megabytes to
    /// the state. Changing it makes no revision.
    #[attribute(default)]
    pub(super) store_manifest: bool,
}

fn check_labels(labels: &Labels) -> Result<()> {
    for key in labels.keys() {
        ensure!(
            !RESERVED_LABELS.contains(&&**key),
            "Helm reserves the label `{key}`\nChoose another name, or give it a prefix such as `example.com/`."
        );
    }
    Ok(())
}

impl HelmRelease {
    fn check(&self) -> Result<()> {
        if self.source.repository_password.is_some() && self.repository_password_wo.is_some() {
            return Err(anyhow::anyhow!(
                "Two repository passwords\nRemove `repository_password` or `repository_password_wo`."
            ))
            .at(Self::REPOSITORY_PASSWORD_WO);
        }
        Ok(())
    }

    pub(crate) fn id(&self) -> ReleaseId {
        ReleaseId {
            namespace: self.naming.namespace().to_owned(),
            name: self.naming.name().to_owned(),
        }
    }

    pub(super) fn spec(&self, report: &Report) -> Result<Spec> {
        let write_only = secret_values(self.values_wo.as_deref().unwrap_or_default(), report)
            .context("Cannot read values_wo")
            .at(Self::VALUES_WO)?;
        Ok(Spec {
            values: self.naming.complete(self.given.merged()?)?,
            optional_values: self.naming.implied_keys()?,
            write_only: if write_only.is_empty() {
                WriteOnly::None
            } else {
                WriteOnly::Send(write_only)
            },
            ignore_values: self
                .ignore_values
                .iter()
                .map(|path| path.0.clone())
                .collect(),
            labels: (self.labels.iter())
                .map(|(key, value)| (key.to_string(), value.to_string()))
                .collect(),
            description: self.description.clone().filter(|text| !text.is_empty()),
            post_renderer: self.rendering.post_renderer(),
            patches: self.rendering.patches(),
            subchart_notes: self.rendering.render_subchart_notes,
            skip_crds: self.skip_crds,
        })
    }

    /// While the version stays the same, even a run that is not given the text must not lose the values.
    pub(super) fn keeps_write_only_of(&self, previous: &Self) -> bool {
        let is_in_use = self.values_wo.is_some() || self.values_wo_version.is_some();
        is_in_use && previous.values_wo_version == self.values_wo_version
    }

    pub(super) fn engine_options(&self, shared: Options) -> Options {
        Options {
            create_namespace: self.create_namespace,
            wait_for_jobs: self.wait_for_jobs,
            atomic: self.atomic,
            cleanup_on_fail: self.cleanup_on_fail,
            disable_hooks: self.disable_hooks,
            run_tests: self.run_tests,
            upgrade_install: self.upgrade_install,
            max_history: self.max_history,
            ..shared
        }
    }
}
