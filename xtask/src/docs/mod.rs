//! `make docs`: the reference pages, from the provider's schema and the examples.

mod page;
mod schema;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use testbed::repository_root;

use page::Kind;
use schema::Schemas;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
    /// Change nothing, and fail if a page is out of date
    #[arg(long)]
    check: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let schemas = Schemas::of(&options.provider)?;
    let undescribed = schemas.undescribed();
    ensure!(
        undescribed.is_empty(),
        "These need a doc comment:\n  {}",
        undescribed.join("\n  ")
    );

    let docs = repository_root().join("docs");
    let pages = pages(&schemas, &docs)?;
    let mut stale = leftovers(&docs, &pages);
    let is_current =
        |path: &Path, text: &str| fs::read_to_string(path).is_ok_and(|found| found == text);
    stale.extend(
        pages
            .iter()
            .filter(|(path, text)| !is_current(path, text))
            .map(|(path, _)| path.clone()),
    );
    if options.check {
        let names: Vec<_> = stale
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        ensure!(
            names.is_empty(),
            "These pages are out of date. Run `make docs`.\n  {}",
            names.join("\n  ")
        );
    }
    for path in stale {
        fs::create_dir_all(path.parent().unwrap_or(&docs))?;
        pages
            .get(&path)
            .map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text))
            .with_context(|| format!("Cannot update {}", path.display()))?;
    }
    Ok(())
}

fn pages(schemas: &Schemas, docs: &Path) -> Result<BTreeMap<PathBuf, String>> {
    let mut pages =
        BTreeMap::from([(docs.join("index.md"), page::index(&schemas.provider.block)?)]);
    let path = |kind: &Kind, name: &str| {
        let file = format!("{}.md", name.trim_start_matches("windlass_"));
        docs.join(kind.folder).join(file)
    };
    for (name, schema) in &schemas.resources {
        let page = page::of_resource(name, &schema.block, schemas.identities.get(name))?;
        pages.insert(path(&Kind::RESOURCE, name), page);
    }
    for (kind, types) in [
        (Kind::DATA_SOURCE, &schemas.data_sources),
        (Kind::EPHEMERAL_RESOURCE, &schemas.ephemeral_resources),
        (Kind::LIST_RESOURCE, &schemas.list_resources),
    ] {
        for (name, schema) in types {
            pages.insert(
                path(&kind, name),
                page::of_type(&kind, name, &schema.block)?,
            );
        }
    }
    for (name, function) in &schemas.functions {
        pages.insert(
            path(&Kind::FUNCTION, name),
            page::of_function(name, function)?,
        );
    }
    Ok(pages)
}

/// The pages of types that the provider no longer has.
fn leftovers(docs: &Path, pages: &BTreeMap<PathBuf, String>) -> Vec<PathBuf> {
    let folders = Kind::ALL.map(|kind| fs::read_dir(docs.join(kind.folder)));
    let entries = folders.into_iter().flatten().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| !pages.contains_key(path))
        .collect()
}
