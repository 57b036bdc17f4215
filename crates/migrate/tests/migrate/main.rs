//! Migrations of real folders. The acceptance tests apply the results to a cluster.
#![cfg(test)]

mod conversions;
mod files;
mod refusals;

use std::fs;

use migrate::{Depth, Migration};
use tempfile::TempDir;

const NAMESPACE: &str =
    "resource \"kubernetes_namespace\" \"a\" {\n  metadata {\n    name = \"a\"\n  }\n}\n";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Also checks that a second run has nothing to change.
    #[track_caller]
    fn migrate(&self, depth: Depth) -> Migration {
        let migration = Migration::plan(self.0.path(), depth).unwrap();
        migration.write().unwrap();
        assert_eq!(Migration::plan(self.0.path(), depth).unwrap().diff(), "");
        migration
    }
}
