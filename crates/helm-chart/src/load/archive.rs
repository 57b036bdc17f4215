use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use super::{check_size, file};
use crate::Error;
use crate::chart::File;
use crate::limits::Budget;

/// The files of a gzipped tar archive, without the folder that holds them all.
pub(super) fn read(packed: impl Read, budget: &mut Budget) -> Result<Vec<File>, Error> {
    // The bound is on the stream, so that it covers headers and long names too.
    let allowed = budget.remaining() as u64 + 1;
    let mut archive = tar::Archive::new(MultiGzDecoder::new(packed).take(allowed));
    let mut current = "the archive".to_owned();
    let files = entries(&mut archive, &mut current);
    let unpacked = allowed - archive.into_inner().limit();
    budget.spend(usize::try_from(unpacked).unwrap_or(usize::MAX), &current)?;
    files
}

fn entries(
    archive: &mut tar::Archive<impl Read>,
    current: &mut String,
) -> Result<Vec<File>, Error> {
    let mut files = Vec::new();
    for entry in archive.entries().map_err(Error::Archive)? {
        let mut entry = entry.map_err(Error::Archive)?;
        let kind = entry.header().entry_type();
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if kind.is_dir() || kind.is_pax_global_extensions() || path.ends_with('/') {
            continue;
        }
        let name = name_within_chart(&path)?;
        current.clone_from(&name);
        if kind.is_gnu_sparse() {
            return Err(Error::file(
                name,
                "is a sparse file; pack the chart with `helm package`",
            ));
        }
        check_size(&name, entry.size())?;
        let mut data = Vec::new();
        if entry.read_to_end(&mut data).map_err(Error::Archive)? as u64 != entry.size() {
            return Err(Error::Archive(io::ErrorKind::UnexpectedEof.into()));
        }
        files.push(file(name, data.into()));
    }
    Ok(files)
}

fn name_within_chart(path: &str) -> Result<String, Error> {
    const MAX_PATH_BYTES: usize = 4096;
    let refused = |problem| Error::file(&path[..path.floor_char_boundary(256)], problem);
    if path.len() > MAX_PATH_BYTES {
        return Err(refused("the path is too long"));
    }
    let escapes = || {
        refused(
            "lies outside the chart's folder in the archive; pack the chart with `helm package`",
        )
    };
    let (_, inner) = path.split_once(['/', '\\']).ok_or_else(escapes)?;
    if inner.starts_with(['/', '\\']) || matches!(inner.as_bytes(), [_, b':', b'/' | b'\\', ..]) {
        return Err(escapes());
    }
    let mut segments = Vec::new();
    for segment in inner.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop().ok_or_else(escapes)?,
            _ => segments.push(segment),
        }
    }
    if segments.is_empty() {
        Err(escapes())
    } else {
        Ok(segments.join("/"))
    }
}
