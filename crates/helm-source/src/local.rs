//! Charts on this machine.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use helm_chart::{Chart, MAX_ARCHIVE_BYTES};

use crate::Error;
use crate::background::in_background;
use crate::blob::Blob;
use crate::provenance::{MAX_PROVENANCE_BYTES, Provenance};

pub(crate) async fn load(path: PathBuf, keyring: Option<PathBuf>) -> Result<Chart, Error> {
    in_background(move || {
        if let Err(error) = fs::metadata(&path) {
            return Err(match error.kind() {
                io::ErrorKind::NotFound => Error::NoSuchPath { path },
                _ => Error::file("chart", &path, error),
            });
        }
        let chart = match keyring {
            // The bytes that were verified are the ones that are loaded.
            Some(keyring) => Chart::from_archive(&verified(&path, &keyring)?.bytes),
            None => Chart::load(&path),
        };
        chart.map_err(|error| Error::InvalidChart {
            origin: path.display().to_string(),
            problem: error.to_string(),
        })
    })
    .await
}

fn verified(path: &Path, keyring: &Path) -> Result<Blob, Error> {
    let origin = path.display().to_string();
    if !path.is_file() {
        return Err(Error::Unverified {
            chart: origin,
            problem:
                "only an archive can be signed. Use `helm package --sign`, or turn `verify` off."
                    .to_owned(),
        });
    }
    let archive = Blob::new(read(path, MAX_ARCHIVE_BYTES, "chart")?);
    let provenance_path = path.with_added_extension("prov");
    if !provenance_path.is_file() {
        return Err(Provenance::missing(origin));
    }
    let file_name = path
        .file_name()
        .map(|name| name.to_string_lossy().into_owned());
    let provenance = Provenance::new(
        &read(&provenance_path, MAX_PROVENANCE_BYTES, "verify")?,
        file_name,
    );
    provenance.verify(&origin, &archive.digest, keyring)?;
    Ok(archive)
}

fn read(path: &Path, limit: u64, argument: &'static str) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::file(argument, path, error))?;
    if bytes.len() as u64 > limit {
        return Err(Error::TooLarge {
            url: path.display().to_string(),
            limit,
        });
    }
    Ok(bytes)
}
