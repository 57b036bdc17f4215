//! Where the CLI finds Windlass and its peers, with no registry in reach.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Map, json};

use super::Workspace;
use crate::background::lock;
use crate::system::{entries_of, tools, write_file};

const WINDLASS: &str = "terraform.local/windlass/windlass";
const PEERS: &str = "registry.terraform.io/hashicorp";
/// What OpenTofu takes a short source address to mean.
const PEERS_FOR_TOFU: &str = "registry.opentofu.org/hashicorp";

impl Workspace {
    /// Adds `windlass`, or a peer such as `helm`, to `required_providers`.
    pub fn require(&self, name: &str) {
        let mut settings = lock(&self.settings);
        settings.providers.insert(name.to_owned());
        let requirement = |name: &String| {
            let source = if name == "windlass" {
                WINDLASS.into()
            } else {
                format!("{PEERS}/{name}")
            };
            (name.clone(), json!({"source": source}))
        };
        let required: Map<_, _> = settings.providers.iter().map(requirement).collect();
        let block = json!({"terraform": {"required_providers": required}});
        self.file("required_providers.tf.json", block.to_string());
    }

    /// Installs providers and modules with `init`, as users do. Every later command then checks
    /// each provider's checksum, which tests otherwise save.
    #[track_caller]
    pub fn init(&self) {
        let mirrors = peer_mirrors().chain([self.home().join("mirror")]);
        let method = |path| format!("filesystem_mirror {{ path = {} }}", json!(path));
        self.install_from(&mirrors.map(method).collect::<Vec<_>>());
        self.run(&["init"]).assert_success();
    }

    /// The file for `TF_CLI_CONFIG_FILE`, for a program that runs the CLI itself.
    pub fn cli_configuration(&self) -> PathBuf {
        self.home().join("cli.tfrc")
    }

    pub(super) fn override_providers(&self, windlass: &Path) {
        let architecture = if cfg!(target_arch = "aarch64") {
            "arm64"
        } else {
            "amd64"
        };
        let release = format!("{}/linux_{architecture}", env!("CARGO_PKG_VERSION"));
        let folder = self.home().join("mirror").join(WINDLASS).join(release);
        fs::create_dir_all(&folder)
            .and_then(|()| fs::canonicalize(windlass))
            .and_then(|binary| symlink(binary, folder.join("terraform-provider-windlass")))
            .unwrap_or_else(|error| panic!("linking {}: {error}", windlass.display()));

        let mut lines = vec![
            "dev_overrides {".to_owned(),
            format!("{WINDLASS:?} = {}", json!(folder)),
        ];
        for peer in peer_mirrors().flat_map(|mirror| entries_of(&mirror.join(PEERS))) {
            let name = peer.file_name().unwrap_or_default().to_string_lossy();
            if let Some(platform) = peer_binary(&name).as_deref().and_then(Path::parent) {
                let line = |registry| format!("\"{registry}/{name}\" = {}", json!(platform));
                lines.extend([PEERS, PEERS_FOR_TOFU].map(line));
            }
        }
        lines.push("}".to_owned());
        self.install_from(&lines);
    }

    fn install_from(&self, methods: &[String]) {
        let block = format!("provider_installation {{\n{}\n}}\n", methods.join("\n"));
        write_file(&self.cli_configuration(), block);
    }
}

/// The binary of an installed peer, such as `helm`.
pub fn peer_binary(name: &str) -> Option<PathBuf> {
    peer_mirrors()
        .flat_map(|mirror| entries_of(&mirror.join(PEERS).join(name)))
        .flat_map(|version| entries_of(&version))
        .flat_map(|platform| entries_of(&platform))
        .max()
}

fn peer_mirrors() -> impl Iterator<Item = PathBuf> {
    entries_of(&tools())
        .map(|prefix| prefix.join("plugins"))
        .filter(|mirror| mirror.is_dir())
}

/// Removes the warning that every command gives about `dev_overrides`.
pub(super) fn drop_override_warning(output: &mut String) {
    const END: &str = "releases.\n";
    while let Some(start) = output.find("Warning: Provider development overrides are in effect")
        && let Some(length) = output[start..].find(END)
    {
        output.replace_range(start..start + length + END.len(), "");
    }
}
