use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::ignore::Rules;
use super::{check_size, file, unreadable};
use crate::Error;
use crate::chart::File;
use crate::limits::Budget;

/// What an entry costs beside its content, as in an archive. It also ends a walk through links that form a loop.
const ENTRY_BYTES: usize = 512;

/// The files under a folder that `.helmignore` leaves, in Helm's order. Links are followed.
pub(super) fn read(root: &Path, budget: &mut Budget) -> Result<Vec<File>, Error> {
    let rules = rules(root)?;
    let mut files = Vec::new();
    let mut pending = children(root, "")?;
    while let Some(name) = pending.pop() {
        let path = root.join(&name);
        budget.spend(ENTRY_BYTES + name.len(), &name)?;
        let metadata = fs::metadata(&path);
        if rules.ignores(&name, metadata.as_ref().is_ok_and(fs::Metadata::is_dir)) {
            continue;
        }
        let metadata = metadata.map_err(unreadable(&path))?;
        if metadata.is_dir() {
            pending.extend(children(&path, &format!("{name}/"))?);
        } else {
            let data = contents(&path, &name, &metadata)?;
            budget.spend(data.len(), &name)?;
            files.push(file(name, data.into()));
        }
    }
    Ok(files)
}

fn rules(root: &Path) -> Result<Rules, Error> {
    let path = root.join(".helmignore");
    match fs::metadata(&path) {
        Ok(metadata) => Rules::parse(&String::from_utf8_lossy(&contents(
            &path,
            ".helmignore",
            &metadata,
        )?)),
        Err(error) if error.kind() == ErrorKind::NotFound => Rules::parse(""),
        Err(error) => Err(unreadable(&path)(error)),
    }
}

fn contents(path: &Path, name: &str, metadata: &fs::Metadata) -> Result<Vec<u8>, Error> {
    if !metadata.is_file() {
        return Err(Error::file(
            name,
            "is not a regular file; remove it or list it in .helmignore",
        ));
    }
    check_size(name, metadata.len())?;
    fs::read(path).map_err(unreadable(path))
}

/// Last name first, for a stack.
fn children(folder: &Path, prefix: &str) -> Result<Vec<String>, Error> {
    let names = fs::read_dir(folder).and_then(|entries| {
        entries
            .map(|entry| Ok(format!("{prefix}{}", entry?.file_name().to_string_lossy())))
            .collect()
    });
    let mut names: Vec<String> = names.map_err(unreadable(folder))?;
    names.sort_by(|a, b| b.cmp(a));
    Ok(names)
}
