//! Each folder in `examples` has a file before and after its migration.

use std::{fs, path::Path};

use migrate::Depth;

use crate::{Folder, NAMESPACE};

#[test]
fn the_examples_convert_as_shown_with_any_line_ending() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/migrate/examples");
    for example in fs::read_dir(examples)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        for (mark, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
            let read = |name| {
                format!(
                    "{mark}{}",
                    fs::read_to_string(example.join(name))
                        .unwrap()
                        .replace('\n', ending)
                )
            };
            let folder = Folder::with(&[("main.tf", &read("before.tf"))]);
            assert_eq!(folder.migrate(Depth::Module).left().len(), 0);
            assert_eq!(
                folder.read("main.tf"),
                read("after.tf"),
                "{}",
                example.display()
            );
        }
    }
}

#[test]
fn a_child_module_is_passed_windlass_once_it_uses_it() {
    let root = "provider \"kubernetes\" {\n  alias = \"b\"\n}\nmodule \"m\" {\n  source = \"./m\"\n  providers = {\n    kubernetes = kubernetes.b # Why.\n  }\n}\n";
    let folder = Folder::with(&[("main.tf", root), ("m/main.tf", NAMESPACE)]);
    let migration = folder.migrate(Depth::Module);
    assert!(
        migration
            .notes()
            .any(|note| note.line == 4 && note.message.contains("once it uses Windlass"))
    );
    assert_eq!(folder.read("m/main.tf"), NAMESPACE);

    folder.migrate(Depth::Recursive);
    assert!(
        folder
            .read("main.tf")
            .contains("kubernetes.b # Why.\n    windlass = windlass.b\n")
    );
    assert!(
        folder
            .read("m/windlass.tf")
            .contains("terraform.local/windlass/windlass")
    );
}

#[test]
fn a_configuration_of_windlass_is_used_only_if_it_has_the_same_settings() {
    for (path, is_used) in [("same", true), ("other", false)] {
        let providers = format!(
            "provider \"kubernetes\" {{ config_path = \"same\" }}\nprovider \"windlass\" {{ config_path = \"{path}\" }}\n"
        );
        let folder = Folder::with(&[("main.tf", NAMESPACE), ("providers.tf", &providers)]);
        folder.migrate(Depth::Module);
        assert_eq!(folder.read("providers.tf") == providers, is_used);
        assert_eq!(
            folder
                .read("main.tf")
                .contains("provider = windlass.kubernetes"),
            !is_used
        );
    }
}
