//! The node's images. It can pull from nowhere else, so they are built from packages, under the names of public images that
//! have the same programs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tar::{Builder, EntryType, Header};

use super::registry::Contents;
use super::{system, unpacked};
use crate::Program;

pub(super) const PAUSE: &str = "pause:3.10";

pub(super) fn build() -> Contents {
    let mut contents = Contents::default();
    let debian = |name: &str| unpacked().join("usr/bin").join(name);
    let shell = contents.add_layer(busybox());
    let [init, curl, socat] =
        ["catatonit", "curl", "socat"].map(|name| contents.add_layer(programs(&[debian(name)])));
    let etcd = contents.add_layer(programs(&[Program::Etcd.path(), Program::Etcdctl.path()]));
    let health_check = "trap exit TERM; touch /tmp/healthcheck; httpd -f -p 8080 -h /tmp & wait";
    for (name, layers, command) in [
        (PAUSE, vec![&init], json!(["catatonit", "-P"])),
        ("library/busybox:1.37", vec![&shell], json!(["sh"])),
        (
            "alpine/socat:1.8.0.3",
            vec![&shell, &socat],
            json!(["socat"]),
        ),
        (
            "curlimages/curl:8.16.0",
            vec![&shell, &curl],
            json!(["curl"]),
        ),
        // Like the public image, this one has no shell. Its etcd is the control plane's, which is older than the tag says.
        ("coreos/etcd:v3.6.14", vec![&etcd], json!(["etcd"])),
        // No package has Chall-Manager, so these only pass its probes.
        (
            "ctferio/chall-manager:v0.6.6",
            vec![&shell],
            json!(["sh", "-c", health_check]),
        ),
        (
            "ctferio/chall-manager-janitor:v0.6.6",
            vec![&shell],
            json!(["true"]),
        ),
    ] {
        contents.add_image(name, &layers, &command);
    }
    contents
}

fn busybox() -> Vec<u8> {
    let program = unpacked().join("bin/busybox");
    let mut layer = Builder::new(Vec::new());
    layer
        .append_data(
            &mut header(EntryType::Directory, 0o1777, 0),
            "tmp",
            std::io::empty(),
        )
        .expect("writing to memory");
    add_file(&mut layer, Path::new("bin/busybox"), &program);
    for applet in system(&program.to_string_lossy(), &[&"--list"])
        .lines()
        .filter(|&applet| applet != "busybox")
    {
        layer
            .append_link(
                &mut header(EntryType::Symlink, 0o777, 0),
                format!("bin/{applet}"),
                "busybox",
            )
            .expect("writing to memory");
    }
    layer.into_inner().expect("writing to memory")
}

/// A layer with these programs and the libraries that they link.
fn programs(paths: &[PathBuf]) -> Vec<u8> {
    let mut layer = Builder::new(Vec::new());
    let in_folder =
        |folder: &str, path: &Path| Path::new(folder).join(path.file_name().unwrap_or_default());
    for path in paths {
        add_file(&mut layer, &in_folder("usr/bin", path), path);
    }
    for library in paths
        .iter()
        .flat_map(|path| libraries(path))
        .collect::<BTreeSet<_>>()
    {
        let folder = if library.starts_with("/lib64") {
            "lib64"
        } else {
            "lib"
        };
        add_file(&mut layer, &in_folder(folder, &library), &library);
    }
    layer.into_inner().expect("writing to memory")
}

fn libraries(program: &Path) -> Vec<PathBuf> {
    // `ldd` fails for a static program, and lists nothing.
    let listing = std::process::Command::new("ldd")
        .arg(program)
        .output()
        .expect("ldd starts");
    let path = |line: &str| Some(PathBuf::from(&line[line.find('/')?..line.rfind(" (0x")?]));
    String::from_utf8_lossy(&listing.stdout)
        .lines()
        .filter_map(path)
        .collect()
}

fn add_file(layer: &mut Builder<Vec<u8>>, name: &Path, source: &Path) {
    let contents =
        fs::read(source).unwrap_or_else(|error| panic!("reading {}: {error}", source.display()));
    layer
        .append_data(
            &mut header(EntryType::Regular, 0o755, contents.len()),
            name,
            contents.as_slice(),
        )
        .expect("writing to memory");
}

fn header(kind: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header
}
