//! The arguments, beside chart and values, that decide what a chart renders to.

use std::path::PathBuf;

use anyhow::{Context, Result};
use helm_chart::{PatchTarget, PostRenderer};
use protocol::Model;

#[derive(Model)]
pub(crate) struct Postrender {
    /// The program to run.
    binary_path: PathBuf,
    /// Its arguments.
    #[attribute(optional)]
    args: Vec<String>,
}

#[derive(Model)]
#[attribute(validate = Self::check)]
pub(crate) struct Patch {
    /// YAML or JSON. A map is a strategic merge patch, and a list is a JSON patch.
    patch: String,
    /// The objects to edit. Without it, a strategic merge patch names its own by `kind` and
    /// `metadata.name`. A patch that matches nothing is an error.
    target: Option<Targets>,
}

#[derive(Model)]
pub(crate) struct Targets {
    /// A regular expression for the whole API group.
    group: Option<String>,
    /// A regular expression for the whole API version.
    version: Option<String>,
    /// A regular expression for the whole kind.
    kind: Option<String>,
    /// A regular expression for the whole name.
    name: Option<String>,
    /// A regular expression for the whole namespace.
    namespace: Option<String>,
    /// A Kubernetes label selector.
    label_selector: Option<String>,
    /// The same syntax, for annotations.
    annotation_selector: Option<String>,
}

#[derive(Model)]
pub(crate) struct RenderArguments {
    /// A program that reads the rendered YAML, hooks included, on its standard input and writes what
    /// to use instead on its standard output.
    postrender: Option<Postrender>,
    /// Edits to the rendered objects, in order and after `postrender`, for what the chart has no
    /// value for.
    #[attribute(optional)]
    patches: Vec<Patch>,
    /// Adds the notes of subcharts to `notes`.
    #[attribute(default)]
    pub(crate) render_subchart_notes: bool,
}

impl RenderArguments {
    pub(crate) fn post_renderer(&self) -> Option<PostRenderer> {
        self.postrender.as_ref().map(|program| PostRenderer {
            binary_path: program.binary_path.clone(),
            args: program.args.clone(),
        })
    }

    pub(crate) fn patches(&self) -> Vec<helm_chart::Patch> {
        self.patches.iter().map(Patch::for_chart).collect()
    }
}

impl Patch {
    fn check(&self) -> Result<()> {
        self.for_chart().validate().context("Invalid patch")
    }

    fn for_chart(&self) -> helm_chart::Patch {
        helm_chart::Patch {
            patch: self.patch.clone(),
            target: self.target.as_ref().map(|target| PatchTarget {
                group: target.group.clone(),
                version: target.version.clone(),
                kind: target.kind.clone(),
                name: target.name.clone(),
                namespace: target.namespace.clone(),
                label_selector: target.label_selector.clone(),
                annotation_selector: target.annotation_selector.clone(),
            }),
        }
    }
}
