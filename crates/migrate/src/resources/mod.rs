//! Converts one `resource` block.

mod coercion;
mod helm_release;
mod helm_set;
mod kubectl_manifest;
mod kubernetes_manifest;
mod lifecycle;
mod metadata_patch;
mod table;
mod typed;
mod yaml_text;

pub use helm_release::UNCHANGED_HELM_ARGUMENTS;
pub use metadata_patch::METADATA_PATCH_MANAGER;

use std::{collections::HashMap, path::Path};

use hcl_edit::structure::Block;

use crate::syntax::{Draft, Entry, Member, Result, label, members, refuse, span, traversals};

pub(crate) const MANIFEST: &str = "windlass_manifest";
const PATCHES: [&str; 4] = [
    "kubernetes_config_map_v1_data",
    "kubernetes_env",
    "kubernetes_node_taint",
    "kubernetes_secret_v1_data",
];
const META_ARGUMENTS: [&str; 7] = [
    "connection",
    "count",
    "depends_on",
    "for_each",
    "lifecycle",
    "provider",
    "provisioner",
];

/// A type of resource that can be converted.
#[derive(Clone, Copy)]
pub(crate) enum OldType {
    HelmRelease,
    KubectlManifest,
    KubernetesManifest,
    /// It holds this field of an object's `metadata`.
    MetadataPatch(&'static str),
    Typed(&'static table::Kind),
}

impl OldType {
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "helm_release" => Some(Self::HelmRelease),
            "kubectl_manifest" => Some(Self::KubectlManifest),
            "kubernetes_manifest" => Some(Self::KubernetesManifest),
            "kubernetes_labels" => Some(Self::MetadataPatch("labels")),
            "kubernetes_annotations" => Some(Self::MetadataPatch("annotations")),
            _ => typed::kind_of(name).map(Self::Typed),
        }
    }

    pub(crate) fn new_type(self) -> &'static str {
        match self {
            Self::HelmRelease => "windlass_helm_release",
            Self::MetadataPatch(_) => "windlass_patch",
            _ => MANIFEST,
        }
    }

    /// What tells this resource from one of another type that has the same name.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::HelmRelease => "release",
            Self::KubectlManifest | Self::KubernetesManifest => "manifest",
            Self::MetadataPatch(field) => field,
            Self::Typed(kind) => kind.name,
        }
    }
}

/// How a reference to an old attribute is written: `before`, the resource, and then `path`.
#[derive(Clone, PartialEq)]
pub(crate) struct Rewrite {
    pub(crate) before: &'static str,
    pub(crate) path: String,
}

impl Rewrite {
    fn to(path: impl Into<String>) -> Self {
        Self::wrapped("", path)
    }

    fn wrapped(before: &'static str, path: impl Into<String>) -> Self {
        Self {
            before,
            path: path.into(),
        }
    }
}

/// The attributes that have a counterpart, by their path, such as `metadata.0.name`.
pub(crate) type Attributes = HashMap<String, Rewrite>;

pub(crate) struct Converted {
    /// The new block from its opening brace on.
    pub(crate) body: String,
    pub(crate) attributes: Attributes,
}

/// The parts of the new block, as far as they are known.
struct Conversion<'a> {
    draft: Draft<'a>,
    entries: Vec<Entry>,
    attributes: Attributes,
    /// The code of each path for `ignore_fields`.
    ignored_fields: Vec<String>,
    /// Blocks for `lifecycle`, which stop a plan if a value that the text does not show cannot be converted.
    conditions: Vec<Entry>,
}

/// `folder` is the module's, and `alias` names the configuration of Windlass to use.
pub(crate) fn convert(
    draft: Draft,
    block: &Block,
    folder: &Path,
    alias: Option<&str>,
) -> Result<Converted> {
    let Some(old_type) = OldType::named(label(block, 0)) else {
        return refuse(&span(block), advice_by_hand(label(block, 0)));
    };
    if let Some(found) = traversals(block, &|root| root == "self")
        .iter()
        .find(|found| found.element_of.is_none())
    {
        return refuse(
            &found.root_span,
            "it refers to its own attributes through `self`",
        );
    }
    let (meta, mut arguments): (Vec<_>, Vec<_>) = members(&block.body)
        .into_iter()
        .partition(|member| META_ARGUMENTS.contains(&member.name));
    let first_argument = arguments.first().map_or(0, |member| member.span.start);
    let timeouts: Vec<_> = arguments
        .extract_if(.., |member| member.name == "timeouts")
        .collect();

    let mut conversion = Conversion {
        draft,
        entries: Vec::new(),
        attributes: Attributes::new(),
        ignored_fields: Vec::new(),
        conditions: Vec::new(),
    };
    match old_type {
        OldType::HelmRelease => conversion.helm_release(&arguments)?,
        OldType::KubectlManifest => conversion.kubectl_manifest(&arguments, folder)?,
        OldType::KubernetesManifest => conversion.kubernetes_manifest(&arguments)?,
        OldType::MetadataPatch(field) => {
            conversion.metadata_patch(field, &arguments, &span(block))?;
        }
        OldType::Typed(kind) => conversion.typed(kind, &arguments, &span(block))?,
    }
    // A release's `timeouts` only cut short what its own `timeout` bounds.
    if let Some(timeouts) = timeouts
        .first()
        .filter(|_| !matches!(old_type, OldType::HelmRelease))
    {
        conversion.timeout(timeouts)?;
    }
    let mut lifecycle = conversion.lifecycle(
        old_type,
        meta.iter().find(|member| member.name == "lifecycle"),
    )?;
    conversion.ignore_fields();

    let Conversion {
        mut draft,
        entries,
        attributes,
        ..
    } = conversion;
    let mut provider = alias.map(|alias| Entry::new("provider", format!("windlass.{alias}")));
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for member in &meta {
        let entry = match member.name {
            "provider" => provider.take().map(|entry| entry.at(&member.span)),
            "lifecycle" => lifecycle.take(),
            _ => Some(draft.kept(member)),
        };
        if member.span.start < first_argument {
            &mut before
        } else {
            &mut after
        }
        .extend(entry);
    }
    let all: Vec<_> = provider
        .into_iter()
        .chain(before)
        .chain(entries)
        .chain(after)
        .chain(lifecycle)
        .collect();
    Ok(Converted {
        body: draft.braces(&all, Some(&span(block))),
        attributes,
    })
}

fn advice_by_hand(resource_type: &str) -> &'static str {
    if PATCHES.contains(&resource_type) {
        "it changes a part of another's object; rewrite it by hand as a windlass_patch"
    } else {
        "this type is not converted; the moving guide says how to move it by hand"
    }
}

impl Conversion<'_> {
    fn rename(&mut self, member: &Member, key: &str) -> Result<()> {
        self.entries.push(self.draft.renamed(member, key)?);
        self.attributes
            .insert(member.name.to_owned(), Rewrite::to(format!(".{key}")));
        Ok(())
    }

    /// Windlass has one timeout, which becomes the longest of the old ones.
    fn timeout(&mut self, timeouts: &Member) -> Result<()> {
        let mut longest = None;
        for member in timeouts.nested()? {
            let Some(Ok(nanoseconds)) = member.expression()?.as_str().map(go_duration::parse)
            else {
                return member
                    .refuse("is not a literal duration, so it cannot be turned into seconds");
            };
            longest = longest.max(Some((nanoseconds / 1_000_000_000).max(1)));
        }
        self.entries.extend(
            longest.map(|seconds| Entry::new("timeout", seconds.to_string()).at(&timeouts.span)),
        );
        Ok(())
    }

    fn ignore_fields(&mut self) {
        let fields: Vec<_> = self
            .ignored_fields
            .iter()
            .map(|path| format!("{{ path = {path} }}"))
            .collect();
        if !fields.is_empty() {
            self.entries
                .push(Entry::new("ignore_fields", format!("[{}]", fields.join(", "))).apart());
        }
    }
}
