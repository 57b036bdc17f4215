//! Turns a folder, an archive or a list of files into a chart.

mod archive;
mod folder;
mod ignore;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bytes::Bytes;
use serde_json::Value;

use crate::chart::{Content, File};
use crate::fields::Fields;
use crate::limits::{Budget, MAX_FILE_BYTES, MAX_SUBCHART_DEPTH};
use crate::{Chart, Dependency, Error, Lock, Metadata, Values};

impl Chart {
    /// Loads a chart's folder, obeying its `.helmignore`, or its archive.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut loader = Loader::new();
        let files = if fs::metadata(path).map_err(unreadable(path))?.is_dir() {
            folder::read(path, &mut loader.unpacked)?
        } else {
            archive::read(
                fs::File::open(path).map_err(unreadable(path))?,
                &mut loader.unpacked,
            )?
        };
        loader.chart(files, 0)
    }

    /// Loads a gzipped tar archive.
    pub fn from_archive(bytes: &[u8]) -> Result<Self, Error> {
        let mut loader = Loader::new();
        let files = archive::read(bytes, &mut loader.unpacked)?;
        loader.chart(files, 0)
    }

    /// Makes a chart of paths, such as `templates/service.yaml`, and their contents.
    pub fn from_files(
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Bytes>)>,
    ) -> Result<Self, Error> {
        let files = files
            .into_iter()
            .map(|(name, data)| file(name.into(), data.into()));
        Loader::new().chart(files.collect(), 0)
    }
}

struct Loader {
    unpacked: Budget,
    parsed: Budget,
}

impl Loader {
    fn new() -> Self {
        Self {
            unpacked: Budget::unpacked_files(),
            parsed: Budget::parsed_yaml(),
        }
    }

    fn chart(&mut self, files: Vec<File>, depth: usize) -> Result<Chart, Error> {
        let mut content = self.describe(&files)?;
        let mut subcharts = BTreeMap::<String, Vec<File>>::new();
        for file in files {
            match file.name.as_str() {
                "Chart.yaml" => {}
                "Chart.lock" => content.lock = Some(self.lock(&file)?),
                "requirements.yaml" | "requirements.lock" => {
                    self.requirements(file, &mut content)?;
                }
                "values.yaml" => {
                    content.defaults = Values::from_defaults(&file.data, &mut self.parsed)?;
                }
                "values.schema.json" => content.schema = Some(file.data),
                name if name.starts_with("templates/") => content.templates.push(file),
                name => match name
                    .strip_prefix("charts/")
                    .filter(|_| extension(name) != "prov")
                {
                    Some(path) => {
                        let (entry, name) = path.split_once('/').unwrap_or((path, ""));
                        let file = File {
                            name: name.to_owned(),
                            data: file.data,
                        };
                        subcharts.entry(entry.to_owned()).or_default().push(file);
                    }
                    None => content.files.push(file),
                },
            }
        }
        content
            .metadata
            .validate()
            .map_err(|problem| Error::file("Chart.yaml", problem))?;
        let subcharts = subcharts
            .into_iter()
            .filter(|(entry, _)| !entry.starts_with(['_', '.']));
        let subcharts = subcharts.map(|(entry, files)| {
            self.subchart(&entry, files, depth + 1)
                .map_err(|cause| within(format!("charts/{entry}"), cause))
        });
        Ok(Chart::new(content, subcharts.collect::<Result<_, _>>()?))
    }

    fn subchart(&mut self, entry: &str, files: Vec<File>, depth: usize) -> Result<Chart, Error> {
        if depth > MAX_SUBCHART_DEPTH {
            return Err(Error::file(
                entry,
                format!("subcharts nest more than {MAX_SUBCHART_DEPTH} deep"),
            ));
        }
        let files = match files.first() {
            Some(packed) if extension(entry) == "tgz" => {
                archive::read(&*packed.data, &mut self.unpacked)?
            }
            _ => files,
        };
        self.chart(files, depth)
    }

    fn describe(&mut self, files: &[File]) -> Result<Content, Error> {
        let file = files
            .iter()
            .rfind(|file| file.name == "Chart.yaml")
            .ok_or(Error::NoChartYaml)?;
        let yaml = self.yaml(file)?;
        let lists_dependencies = yaml["dependencies"].is_array();
        let mut metadata =
            Metadata::try_from(yaml).map_err(|problem| Error::file(&file.name, problem))?;
        if metadata.api_version.is_empty() {
            "v1".clone_into(&mut metadata.api_version);
        }
        let lists_dependencies = lists_dependencies || !metadata.dependencies.is_empty();
        Ok(Content {
            metadata,
            lists_dependencies,
            ..Content::default()
        })
    }

    fn requirements(&mut self, file: File, content: &mut Content) -> Result<(), Error> {
        if extension(&file.name) == "lock" {
            content.lock = Some(self.lock(&file)?);
        } else {
            let yaml = self.yaml(&file)?;
            let invalid = |problem| Error::file(&file.name, problem);
            let fields = Fields::of(&yaml, "the content").map_err(invalid)?;
            if !fields.get("dependencies").is_null() {
                content.metadata.dependencies = fields
                    .list("dependencies", Dependency::read)
                    .map_err(invalid)?;
                content.lists_dependencies = true;
            }
        }
        if content.metadata.api_version == "v1" {
            content.files.push(file);
        }
        Ok(())
    }

    fn lock(&mut self, file: &File) -> Result<Lock, Error> {
        Lock::read(&self.yaml(file)?).map_err(|problem| Error::file(&file.name, problem))
    }

    fn yaml(&mut self, file: &File) -> Result<Value, Error> {
        let yaml = go_yaml::parse(&file.data)
            .map_err(|error| Error::file(&file.name, Error::Yaml(error)))?;
        self.parsed.spend_on(&yaml, &file.name)?;
        Ok(yaml)
    }
}

pub(crate) fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Helm drops a byte order mark from every file.
fn file(name: String, mut data: Bytes) -> File {
    const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
    if data.starts_with(BYTE_ORDER_MARK) {
        data = data.slice(BYTE_ORDER_MARK.len()..);
    }
    File { name, data }
}

fn check_size(name: &str, size: u64) -> Result<(), Error> {
    if size > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(Error::file(
            name,
            format!("larger than Helm's limit of {limit} MiB a file; list it in .helmignore"),
        ));
    }
    Ok(())
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::Read {
        path: path.to_owned(),
        cause,
    }
}

fn within(parent: String, cause: Error) -> Error {
    match cause {
        Error::Subchart { path, cause } => Error::Subchart {
            path: format!("{parent}/{path}"),
            cause,
        },
        cause => Error::Subchart {
            path: parent,
            cause: Box::new(cause),
        },
    }
}
