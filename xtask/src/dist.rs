//! `make dist`: the files that the Terraform and OpenTofu registries expect of a release.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use testbed::repository_root;

const PROVIDER: &str = "terraform-provider-windlass";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The provider's binaries, such as `linux_amd64=target/release/terraform-provider-windlass`
    #[arg(required = true, value_name = "OS_ARCH=PATH", value_parser = Binary::parse)]
    binaries: Vec<Binary>,
    /// The GPG key that signs the checksums
    #[arg(long)]
    key: Option<String>,
    /// Where the files go. Those of earlier runs are removed
    #[arg(long, default_value = "dist")]
    folder: PathBuf,
}

#[derive(Clone)]
struct Binary {
    platform: String,
    path: PathBuf,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let name = |suffix: &str| format!("{PROVIDER}_{VERSION}_{suffix}");
    let manifest = read(&repository_root().join("terraform-registry-manifest.json"))?;
    let mut files = BTreeMap::from([(name("manifest.json"), manifest)]);
    for binary in &options.binaries {
        files.insert(name(&format!("{}.zip", binary.platform)), binary.archive()?);
    }
    let mut checksums = String::new();
    for (name, contents) in &files {
        writeln!(
            checksums,
            "{}  {name}",
            hex::encode(digest(&SHA256, contents))
        )?;
    }
    files.insert(name("SHA256SUMS"), checksums.into_bytes());

    clear(&options.folder)?;
    for (name, contents) in files {
        let path = options.folder.join(name);
        fs::write(&path, contents).with_context(|| format!("Cannot write {}", path.display()))?;
        println!("{}", path.display());
    }
    options.key.as_ref().map_or(Ok(()), |key| {
        sign(&options.folder.join(name("SHA256SUMS")), key)
    })
}

impl Binary {
    fn parse(argument: &str) -> Result<Self> {
        let parts = argument
            .split_once('=')
            .filter(|(platform, _)| platform.split('_').count() == 2);
        let (platform, path) =
            parts.context("write it as OS_ARCH=PATH, with a platform such as linux_amd64")?;
        Ok(Self {
            platform: platform.to_owned(),
            path: path.into(),
        })
    }

    /// Its entries have no date, so the same binary always gives the same archive.
    fn archive(&self) -> Result<Vec<u8>> {
        let extension = if self.platform.starts_with("windows_") {
            ".exe"
        } else {
            ""
        };
        let mut archive = ZipArchiveWriter::new(Vec::new());
        for (name, mode, path) in [
            (
                "LICENSE".to_owned(),
                0o100_644,
                &repository_root().join("LICENSE"),
            ),
            (
                format!("{PROVIDER}_v{VERSION}{extension}"),
                0o100_755,
                &self.path,
            ),
        ] {
            let file = archive.new_file(name.as_str()).unix_permissions(mode);
            let (mut entry, checksum) = file
                .compression_method(CompressionMethod::DEFLATE)
                .start()?;
            let mut writer = checksum.wrap(DeflateEncoder::new(&mut entry, Compression::default()));
            writer.write_all(&read(path)?)?;
            let (encoder, descriptor) = writer.finish()?;
            encoder.finish()?;
            entry.finish(descriptor)?;
        }
        Ok(archive.finish()?)
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("Cannot read {}", path.display()))
}

/// An archive or a signature from an earlier run would not match the new checksums.
fn clear(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("Cannot create {}", folder.display()))?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(&format!("{PROVIDER}_"))
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// The registries take only a detached signature that is not armoured.
fn sign(checksums: &Path, key: &str) -> Result<()> {
    let signature = checksums.with_added_extension("sig");
    let mut gpg = Command::new("gpg");
    gpg.args([
        "--batch",
        "--no-armor",
        "--detach-sign",
        "--local-user",
        key,
        "--output",
    ])
    .arg(&signature)
    .arg(checksums);
    ensure!(
        gpg.status().context("Cannot run gpg")?.success(),
        "gpg could not sign with the key {key}"
    );
    println!("{}", signature.display());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_has_the_registrys_names_and_true_checksums() {
        let scratch = testbed::scratch();
        let (binary, folder) = (scratch.path().join("binary"), scratch.path().join("dist"));
        fs::write(&binary, "program").unwrap();
        let package = |platforms: [&str; 2]| {
            let binaries = platforms.map(|platform| Binary {
                platform: platform.to_owned(),
                path: binary.clone(),
            });
            run(&Options {
                binaries: binaries.into(),
                key: None,
                folder: folder.clone(),
            })
            .unwrap();
        };
        package(["darwin_arm64", "linux_amd64"]);
        package(["linux_amd64", "windows_arm64"]);

        let stem = format!("terraform-provider-windlass_{VERSION}");
        let mut check = Command::new("sha256sum");
        check
            .current_dir(&folder)
            .args(["--check", &format!("{stem}_SHA256SUMS")]);
        let checked = testbed::run(check).assert_success();
        for suffix in ["linux_amd64.zip", "windows_arm64.zip", "manifest.json"] {
            checked.assert_contains(format!("{stem}_{suffix}: OK"));
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);

        let windows = fs::read(folder.join(format!("{stem}_windows_arm64.zip"))).unwrap();
        let archive = rawzip::ZipArchive::from_slice(windows).unwrap();
        let program = archive.entries().last().unwrap().unwrap();
        assert_eq!(
            program.file_path().as_ref(),
            format!("terraform-provider-windlass_v{VERSION}.exe").as_bytes()
        );
        assert_eq!(program.mode().permissions(), 0o755);
    }
}
