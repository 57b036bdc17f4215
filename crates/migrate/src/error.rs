use std::{
    io,
    path::{Path, PathBuf},
};

/// Why a migration stopped. No message quotes a file's text, which may hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("Cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{}:{line}: {problem}\nNothing was written. Correct the file and run the command again.", path.display())]
    Syntax {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("{} has no .tf files\nName the folder of a module, or add --recursive for the modules below it.", .0.display())]
    NoModule(PathBuf),
    #[error("The converted {} would not parse at its line {line}\nNothing was written. This is a fault in Windlass; please report it.", path.display())]
    InvalidResult { path: PathBuf, line: usize },
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        |source| Self::Read {
            path: path.to_owned(),
            source,
        }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |source| Self::Write {
            path: path.to_owned(),
            source,
        }
    }
}
