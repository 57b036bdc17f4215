#![cfg(test)]

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use helm_chart::{Chart, Offline, RenderError, RenderOptions, Rendered, Values};

pub(crate) const CHART_YAML: &str = "{apiVersion: v2, name: c, version: 1.0.0}";

/// A chart of these files, with a `Chart.yaml` unless they include one.
pub(crate) fn chart(files: &[(&str, &str)]) -> Chart {
    let files = [("Chart.yaml", CHART_YAML)]
        .into_iter()
        .chain(files.iter().copied());
    Chart::from_files(files.map(|(name, text)| (name, text.to_owned()))).unwrap()
}

pub(crate) fn options() -> RenderOptions {
    RenderOptions {
        name: "rel".into(),
        namespace: "ns".into(),
        ..RenderOptions::default()
    }
}

pub(crate) fn values(yaml: &str) -> Values {
    Values::from_yaml(yaml).unwrap()
}

pub(crate) fn render(chart: &Chart, yaml: &str) -> Result<Rendered, RenderError> {
    chart.render(&values(yaml), &options(), &Offline::default())
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T, impl ToString>, parts: &[&str]) -> String {
    let message = result.err().expect("it should fail").to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "{parts:?} not all in: {message}"
    );
    message
}

/// A gzipped tar archive. Names are written as they are, which the `tar` crate's own builder would refuse.
pub(crate) fn archive(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, data) in files {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(data.len() as u64);
        header.set_cksum();
        builder.append(&header, *data).unwrap();
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&builder.into_inner().unwrap()).unwrap();
    encoder.finish().unwrap()
}
