//! `index.yaml`, reduced as it is read to the three fields that find an archive.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use go_yaml::Reader;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Error;
use crate::blob::Digest;

pub(super) const MAX_INDEX_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Index(BTreeMap<String, Vec<Entry>>);

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) version: String,
    pub(super) url: String,
    pub(super) digest: Option<Digest>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    version: Value,
    urls: Value,
    digest: Value,
}

#[derive(Deserialize)]
struct JsonIndex {
    entries: BTreeMap<String, Option<JsonEntries>>,
}

/// Reduces each listing as it is read, so that memory follows the entries and not the text.
#[derive(Default)]
struct JsonEntries(Vec<Entry>);

impl<'de> Deserialize<'de> for JsonEntries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for JsonEntries {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list of versions")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut listings: A) -> Result<Self, A::Error> {
        while let Some(listing) = listings.next_element::<Option<Listing>>()? {
            self.0.extend(listing.and_then(Listing::entry));
        }
        Ok(self)
    }
}

impl Listing {
    /// Like Helm, passes over an entry that is incomplete.
    fn entry(self) -> Option<Entry> {
        Some(Entry {
            version: go_yaml::scalar_text(&self.version)?,
            url: self.urls.get(0)?.as_str()?.to_owned(),
            digest: self.digest.as_str().and_then(Digest::parse),
        })
    }
}

impl Index {
    pub(super) fn read(body: &[u8], gzipped: bool, url: String) -> Result<Self, Error> {
        let text = || -> io::Take<Box<dyn Read>> {
            let text: Box<dyn Read> = if gzipped {
                Box::new(MultiGzDecoder::new(body))
            } else {
                Box::new(body)
            };
            text.take(MAX_INDEX_BYTES + 1)
        };
        // JSON has escapes that YAML lacks. On YAML, this stops at the first byte.
        if let Ok(JsonIndex { entries }) = serde_json::from_reader(BufReader::new(text())) {
            let charts = entries
                .into_iter()
                .map(|(name, listed)| (name, listed.unwrap_or_default().0));
            return Ok(Self(charts.collect()));
        }
        let mut text = text();
        let outcome = Self::from_yaml(&mut Reader::new(&mut text));
        if text.limit() == 0 {
            return Err(Error::TooLarge {
                url,
                limit: MAX_INDEX_BYTES,
            });
        }
        let problem = match outcome {
            Ok(Some(index)) => return Ok(index),
            Ok(None) => "it has no `entries`".to_owned(),
            Err(error) => format!("it is not YAML ({error})"),
        };
        Err(Error::NotARepository { url, problem })
    }

    fn from_yaml(reader: &mut Reader<'_>) -> Result<Option<Self>, go_yaml::Error> {
        if !reader.next_document()? || !reader.enter_map()? {
            return Ok(None);
        }
        let mut index = None;
        while let Some(key) = reader.next_key()? {
            if key != "entries" || !reader.enter_map()? {
                reader.skip()?;
                continue;
            }
            let mut charts = BTreeMap::new();
            while let Some(name) = reader.next_key()? {
                charts.insert(name, read_entries(reader)?);
            }
            index = Some(Self(charts));
        }
        Ok(index)
    }

    pub(super) fn entries(&self, name: &str) -> Option<&[Entry]> {
        self.0
            .get(name)
            .map(Vec::as_slice)
            .filter(|entries| !entries.is_empty())
    }

    /// The likeliest first.
    pub(super) fn names_near(&self, name: &str) -> Vec<String> {
        let name = name.to_lowercase();
        let mut near: Vec<_> = self
            .0
            .keys()
            .filter(|other| self.entries(other).is_some())
            .map(|other| (strsim::normalized_damerau_levenshtein(&name, other), other))
            .filter(|(likeness, other)| {
                *likeness >= 0.6 || other.contains(&name) || name.contains(*other)
            })
            .collect();
        near.sort_by(|(left, _), (right, _)| right.total_cmp(left));
        near.into_iter()
            .take(5)
            .map(|(_, other)| other.clone())
            .collect()
    }
}

fn read_entries(reader: &mut Reader<'_>) -> Result<Vec<Entry>, go_yaml::Error> {
    let entry = |listing: &Value| Listing::deserialize(listing).ok()?.entry();
    if !reader.enter_list()? {
        return Ok(reader
            .value()?
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(entry)
            .collect());
    }
    let mut entries = Vec::new();
    while reader.next_item()? {
        entries.extend(entry(&reader.value()?));
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn versions(text: &str) -> Result<Vec<String>, Error> {
        let index = Index::read(text.as_bytes(), false, "URL".to_owned())?;
        Ok(index
            .entries("web")
            .unwrap()
            .iter()
            .map(|entry| format!("{} {}", entry.version, entry.url))
            .collect())
    }

    #[test]
    fn every_way_of_writing_an_index_reads_the_same() {
        let plain =
            "apiVersion: v1\nentries:\n  web:\n  - version: '1.5'\n    urls: [a.tgz, b.tgz]\n";
        for text in [
            plain,
            &format!("\u{feff}{}", plain.replace('\n', "\r\n")),
            r#"{"entries": {"web": [null, {"description": "\ud83d\ude00", "version": "1.5", "urls": ["a.tgz"]}], "none": null}}"#,
            "{entries: {web: [{version: 1.5, urls: [a.tgz]}]}}",
            "entries:\n  old:\n  - &one {version: '1.5', urls: [a.tgz]}\n  web: [*one]\n",
            "base: &base {urls: [a.tgz]}\nentries:\n  web:\n  - {<<: *base, version: '1.5'}\n",
            "entries:\n  web:\n  -\n  - {version: 2.0.0}\n  - text\n  - {version: '1.5', urls: [a.tgz], digest: none}\n",
        ] {
            assert_eq!(versions(text).unwrap(), ["1.5 a.tgz"], "{text}");
        }
    }

    #[test]
    fn what_is_no_index_is_named_as_such() {
        for text in [
            "",
            "<html><body>Sign in</body></html>",
            "entries: [",
            "message: hello",
        ] {
            assert!(
                matches!(versions(text), Err(Error::NotARepository { .. })),
                "{text}"
            );
        }
    }
}
