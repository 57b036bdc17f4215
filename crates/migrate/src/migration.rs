//! Plans the changes to a folder, and writes them.

use std::{
    collections::HashSet,
    fs,
    io::{self, Write},
    path::Path,
};

use tempfile::NamedTempFile;

use crate::file::File;
use crate::group::Group;
use crate::providers::{self, Configurations, provider_of};
use crate::report::{Finding, Report};
use crate::syntax::{Edits, label, parse, span};
use crate::tree::{Depth, Module, Tree};
use crate::{Error, diff};

/// The changes that move a folder's configuration to Windlass.
pub struct Migration {
    changes: Vec<Change>,
    report: Report,
}

struct Change {
    file: File,
    edits: Edits,
    text: String,
}

impl Migration {
    /// Reads the folder, and writes nothing.
    pub fn plan(folder: &Path, depth: Depth) -> Result<Self, Error> {
        let tree = Tree::read(folder, depth)?;
        let (mut edits, mut report) = (vec![Edits::default(); tree.files.len()], Report::default());
        let (mut modules, mut users) = (Vec::new(), HashSet::new());
        for group in &tree.groups {
            let configurations: Vec<_> = group
                .iter()
                .map(|module| Configurations::of(&tree, module))
                .collect();
            let changed =
                Group::new(&tree, group, &configurations).convert(&mut edits, &mut report);
            for (index, (module, configurations)) in group.iter().zip(configurations).enumerate() {
                let has_resources = changed.contains(&index);
                if configurations.add(has_resources, &mut edits, &mut report.notes) || has_resources
                {
                    users.insert(module.real_folder.as_path());
                }
                modules.push((module, configurations));
            }
        }

        let mut new_files = Vec::new();
        let uses_windlass = |folder: &Path| users.contains(folder) || declares_windlass(folder);
        for (module, configurations) in &modules {
            let passes = providers::pass_to_modules(
                &tree,
                module,
                configurations,
                &uses_windlass,
                &mut edits,
                &mut report.notes,
            );
            if (passes || users.contains(module.real_folder.as_path()))
                && !providers::is_declared(&tree, module)
            {
                new_files.extend(
                    providers::declare(&tree, module, &mut edits)
                        .map(|(name, text)| new_file(module, &name, &text)),
                );
            }
        }
        report
            .notes
            .extend(tree.files.iter().flat_map(data_sources));
        let edited = tree
            .files
            .into_iter()
            .zip(edits)
            .filter(|(_, edits)| !edits.is_empty());
        let changes = edited
            .chain(new_files)
            .map(|(file, edits)| Change::new(file, edits))
            .collect::<Result<_, _>>()?;
        Ok(Self { changes, report })
    }

    /// How many `resource` blocks are converted.
    pub fn converted(&self) -> usize {
        self.report.converted
    }

    /// The old providers' resources that stay as they are.
    pub fn left(&self) -> impl ExactSizeIterator<Item = &Finding> {
        self.report.left.iter()
    }

    /// Whatever else needs attention.
    pub fn notes(&self) -> impl ExactSizeIterator<Item = &Finding> {
        self.report.notes.iter()
    }

    pub fn changed_files(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.changes.iter().map(|change| change.file.path.as_path())
    }

    pub fn diff(&self) -> String {
        self.changes
            .iter()
            .map(|change| diff::unified(&change.file, &change.edits))
            .collect()
    }

    /// Every file is written beside its place before any is replaced, so a full disk leaves the module as it was.
    pub fn write(&self) -> Result<(), Error> {
        let staged = self.changes.iter().map(|change| {
            change
                .stage()
                .map(NamedTempFile::into_temp_path)
                .map_err(Error::writing(&change.file.path))
        });
        for (staged, Change { file, .. }) in staged
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .zip(&self.changes)
        {
            staged
                .persist(&file.real_path)
                .map_err(|error| Error::writing(&file.path)(error.error))?;
        }
        Ok(())
    }
}

impl Change {
    fn new(file: File, edits: Edits) -> Result<Self, Error> {
        let text = edits.apply(&file.text, 0..file.text.len());
        match parse(&text) {
            Ok(_) => Ok(Self { file, edits, text }),
            Err(error) => Err(Error::InvalidResult {
                path: file.path,
                line: error.location().line(),
            }),
        }
    }

    fn stage(&self) -> io::Result<NamedTempFile> {
        let path = &self.file.real_path;
        // A file made in the usual way has the usual permissions, while a temporary one is private.
        let mut staged = tempfile::Builder::new()
            .make_in(path.parent().unwrap_or(path), |path| {
                fs::File::create_new(path)
            })?;
        if let Ok(old) = fs::metadata(path) {
            staged.as_file().set_permissions(old.permissions())?;
        }
        write!(staged, "{}{}", self.file.mark, self.text)?;
        Ok(staged)
    }
}

/// Whether an earlier run has migrated the module in `folder`.
fn declares_windlass(folder: &Path) -> bool {
    Tree::read(folder, Depth::Module)
        .is_ok_and(|tree| providers::is_declared(&tree, &tree.groups[0][0]))
}

fn new_file(module: &Module, name: &str, text: &str) -> (File, Edits) {
    let (path, mut edits) = (module.folder.join(name), Edits::default());
    edits.insert(0, text);
    (
        File::new(
            path.strip_prefix(".").unwrap_or(&path).to_owned(),
            module.real_folder.join(name),
            "",
        ),
        edits,
    )
}

fn data_sources(file: &File) -> impl Iterator<Item = Finding> {
    file.blocks("data").filter_map(|block| {
        let provider = provider_of(label(block, 0))?;
        let address = [0, 1].map(|index| label(block, index)).join(".");
        let message = format!("data.{address}: data sources are not converted, so this one still needs the {provider} provider");
        Some(Finding::new(file, span(block).start, message))
    })
}
