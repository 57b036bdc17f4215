//! Finds the modules to migrate, and reads their files.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use crate::Error;
use crate::file::{File, is_configuration};

/// How much of a folder is migrated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The module in the folder, and those below it that share files with it through links.
    Module,
    /// Every module in and below the folder.
    Recursive,
}

/// A position in [`Tree::files`].
pub(crate) type FileId = usize;

pub(crate) struct Module {
    pub(crate) folder: PathBuf,
    pub(crate) real_folder: PathBuf,
    pub(crate) files: BTreeSet<FileId>,
}

pub(crate) struct Tree {
    pub(crate) files: Vec<File>,
    /// Modules that share a file must be converted alike, so they form one group.
    pub(crate) groups: Vec<Vec<Module>>,
}

/// A folder with the path and the real path of each configuration file in it.
struct Folder {
    path: PathBuf,
    files: Vec<(PathBuf, PathBuf)>,
}

impl Tree {
    pub(crate) fn read(root: &Path, depth: Depth) -> Result<Self, Error> {
        let real_root = root.canonicalize().map_err(Error::reading(root))?;
        let folders = list_folders(root, depth)?;
        let mut groups = group(&folders);
        groups.retain(|group| depth == Depth::Recursive || folders[group[0]].path == root);
        if groups.is_empty() {
            return Err(Error::NoModule(root.to_owned()));
        }
        let (mut tree, mut ids) = (
            Self {
                files: Vec::new(),
                groups: Vec::new(),
            },
            HashMap::new(),
        );
        for group in groups {
            let mut modules = Vec::new();
            for folder in group.into_iter().map(|index| &folders[index]) {
                let mut files = BTreeSet::new();
                for (path, real_path) in &folder.files {
                    if !ids.contains_key(real_path) {
                        let within = real_path
                            .strip_prefix(&real_root)
                            .ok()
                            .map(|rest| root.join(rest));
                        let shown = within.as_ref().unwrap_or(path);
                        ids.insert(real_path, tree.files.len());
                        tree.files.push(File::read(
                            shown.strip_prefix(".").unwrap_or(shown).to_owned(),
                            real_path.clone(),
                            within.is_none(),
                        )?);
                    }
                    files.insert(ids[real_path]);
                }
                let real_folder = folder
                    .path
                    .canonicalize()
                    .map_err(Error::reading(&folder.path))?;
                modules.push(Module {
                    folder: folder.path.clone(),
                    real_folder,
                    files,
                });
            }
            tree.groups.push(modules);
        }
        Ok(tree)
    }

    pub(crate) fn files_of<'a>(
        &'a self,
        module: &'a Module,
    ) -> impl Iterator<Item = (FileId, &'a File)> {
        module.files.iter().map(|id| (*id, &self.files[*id]))
    }
}

/// Hidden folders such as `.terraform`, and links to folders, are not entered.
fn list_folders(root: &Path, depth: Depth) -> Result<Vec<Folder>, Error> {
    let (mut folders, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        match list_folder(&path) {
            Ok((files, below)) => {
                pending.extend(below.into_iter().rev());
                folders.extend((!files.is_empty()).then_some(Folder { path, files }));
            }
            Err(error) if depth == Depth::Recursive || path == root => return Err(error),
            Err(_) => {}
        }
    }
    Ok(folders)
}

type Listing = (Vec<(PathBuf, PathBuf)>, Vec<PathBuf>);

fn list_folder(folder: &Path) -> Result<Listing, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect);
    let mut entries: Vec<fs::DirEntry> = entries.map_err(Error::reading(folder))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let (mut files, mut below) = (Vec::new(), Vec::new());
    for entry in entries {
        let (path, name) = (
            entry.path(),
            entry.file_name().to_string_lossy().into_owned(),
        );
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            below.extend((!name.starts_with('.')).then_some(path));
        } else if is_configuration(&name) {
            let real_path = path.canonicalize().map_err(Error::reading(&path))?;
            files.push((path, real_path));
        }
    }
    Ok((files, below))
}

/// The positions of the folders that are joined by shared files, in order.
fn group(folders: &[Folder]) -> Vec<Vec<usize>> {
    let mut users: HashMap<&Path, Vec<usize>> = HashMap::new();
    for (index, folder) in folders.iter().enumerate() {
        for (_, real_path) in &folder.files {
            users.entry(real_path).or_default().push(index);
        }
    }
    let (mut groups, mut ungrouped) = (Vec::new(), (0..folders.len()).collect::<BTreeSet<_>>());
    while let Some(first) = ungrouped.pop_first() {
        let (mut group, mut pending) = (Vec::new(), vec![first]);
        while let Some(index) = pending.pop() {
            group.push(index);
            let sharing = folders[index]
                .files
                .iter()
                .filter_map(|(_, real_path)| users.remove(real_path.as_path()));
            pending.extend(sharing.flatten().filter(|other| ungrouped.remove(other)));
        }
        groups.push(group);
    }
    groups
}
