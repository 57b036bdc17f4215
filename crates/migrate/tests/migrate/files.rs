//! Which files are read and written, and how.

use migrate::{Depth, Migration};

use crate::{Folder, NAMESPACE};

#[test]
fn a_file_that_does_not_parse_is_located_and_not_quoted() {
    let folder = Folder::with(&[
        ("a.tf", NAMESPACE),
        ("z.tf", "locals {\n  password = \"hunter2\" }{\n}\n"),
    ]);
    let error = Migration::plan(folder.0.path(), Depth::Module)
        .err()
        .unwrap()
        .to_string();
    assert!(
        error.contains("z.tf:2: ") && !error.contains("hunter2"),
        "{error}"
    );
}

#[test]
fn the_diff_has_only_the_changed_lines_and_their_context() {
    let outputs = format!(
        "{}output \"a\" {{ value = kubernetes_namespace.a.id }}",
        "# Filler.\n".repeat(9)
    );
    let folder = Folder::with(&[
        ("a.tf", NAMESPACE),
        ("b.tf", &outputs),
        (".terraform/c.tf", "{"),
        (".#a.tf", "{"),
    ]);
    let diff = Migration::plan(folder.0.path(), Depth::Recursive)
        .unwrap()
        .diff();
    let expected = "b.tf\n@@ -7,4 +7,4 @@\n # Filler.\n # Filler.\n # Filler.\n\
        -output \"a\" { value = kubernetes_namespace.a.id }\n\\ No newline at end of file\n\
        +output \"a\" { value = windlass_manifest.a.object.metadata.name }\n\\ No newline at end of file\n--- /dev/null\n";
    assert!(diff.contains(expected), "{diff}");
    assert_eq!(folder.read("a.tf"), NAMESPACE);
}

#[test]
fn requirements_in_json_are_added_to_by_an_override_file() {
    let folder = Folder::with(&[
        ("a.tf", NAMESPACE),
        (
            "b.tf.json",
            r#"{"terraform": {"required_providers": {"kubernetes": {}}}}"#,
        ),
    ]);
    folder.migrate(Depth::Module);
    assert!(folder.read("windlass_override.tf").contains("windlass = {"));
}

#[cfg(unix)]
#[test]
fn modules_that_share_a_file_are_migrated_together() {
    let folder = Folder::with(&[
        ("a.tf", NAMESPACE),
        (
            "m/b.tf",
            "output \"a\" { value = kubernetes_namespace.a.id }\n",
        ),
    ]);
    let link = folder.0.path().join("m/a.tf");
    std::os::unix::fs::symlink("../a.tf", &link).unwrap();
    let alone = Migration::plan(&folder.0.path().join("m"), Depth::Module).unwrap();
    assert_eq!((alone.left().len(), alone.changed_files().len()), (1, 0));

    assert_eq!(folder.migrate(Depth::Module).converted(), 1);
    assert!(link.is_symlink());
    assert!(
        folder
            .read("m/b.tf")
            .contains("windlass_manifest.a.object.metadata.name")
    );
}
