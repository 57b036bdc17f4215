//! Finds a program as Go's `os/exec` does.
//!
//! On Windows, Rust tries only the extension `.exe`, while Go tries each one in `PATHEXT`. Logins depend
//! on that: `az`, `gcloud` and `docker-credential-gcloud` are `.cmd` files.
//!
//! ```
//! let mut command = go_exec::command("kubelogin");
//! command.arg("get-token");
//! ```

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const DEFAULT_EXTENSIONS: &str = ".com;.exe;.bat;.cmd";

/// A command that runs `program`, which is a path or a name in `PATH`.
pub fn command(program: impl AsRef<Path>) -> Command {
    let program = program.as_ref();
    if !cfg!(windows) {
        return Command::new(program);
    }
    let extensions = env::var("PATHEXT").ok().filter(|list| !list.is_empty());
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let found = find(
        program,
        &folders,
        extensions.as_deref().unwrap_or(DEFAULT_EXTENSIONS),
    );
    Command::new(found.as_deref().unwrap_or(program))
}

/// A file without an extension is passed over, since it is a script for another shell.
fn find(program: &Path, folders: &[PathBuf], extensions: &str) -> Option<PathBuf> {
    let complete = |path: PathBuf| {
        let extended = extensions
            .split(';')
            .filter(|extension| !extension.is_empty())
            .map(|extension| extension.trim_start_matches('.').to_ascii_lowercase())
            .map(|extension| path.with_added_extension(extension));
        let as_given = path.extension().map(|_| path.clone());
        as_given.into_iter().chain(extended).find(|it| it.is_file())
    };
    if program.components().count() > 1 {
        return complete(program.to_owned());
    }
    // Go refuses a program that it finds relative to the working directory.
    let mut folders = folders.iter().filter(|folder| folder.is_absolute());
    folders.find_map(|folder| complete(folder.join(program)))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn each_folder_is_tried_with_each_extension() {
        let root = tempfile::tempdir().unwrap();
        let folders = ["first", "second"].map(|name| root.path().join(name));
        let files = [
            "first/az",
            "first/az.cmd",
            "second/az.exe",
            "second/a.b.exe",
        ];
        for file in files.map(|file| root.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let found = |program: &Path| find(program, &folders, ".EXE;;.CMD");
        for (program, file) in [("az", files[1]), ("az.exe", files[2]), ("a.b", files[3])] {
            assert_eq!(found(Path::new(program)), Some(root.path().join(file)));
        }
        assert_eq!(
            found(&folders[1].join("az")),
            Some(root.path().join(files[2]))
        );
        assert_eq!(found(Path::new("aws")), None);
    }
}
