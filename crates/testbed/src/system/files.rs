//! Writing files and reading folders.

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) fn write_file(path: &Path, contents: impl AsRef<[u8]>) {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, contents))
        .unwrap_or_else(|error| panic!("writing {}: {error}", path.display()));
}

/// Empty when `folder` is not one.
pub(crate) fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// Every file under `folder`, by its path from there.
pub(crate) fn read_tree(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries_of(&path));
        } else if let Ok(relative) = path.strip_prefix(folder) {
            let contents = fs::read(&path)
                .unwrap_or_else(|error| panic!("reading {}: {error}", path.display()));
            files.push((relative.to_owned(), contents));
        }
    }
    files
}
