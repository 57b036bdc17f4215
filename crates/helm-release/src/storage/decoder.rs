//! Turns a record's Secret or ConfigMap into a revision.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use kube_client::LiveObject;

use super::{RecordMeta, Revision, payload};
use crate::driver::Driver;
use crate::error::Error;
use crate::manifest::Manifest;

/// The error says what is wrong with the record.
type Decoded = Result<Revision, String>;
type Decoding = OnceLock<Decoded>;

/// A plan reads the last record twice at once, for its forecast and for its preview. Such reads share one decoding.
#[derive(Default)]
pub(crate) struct Decoder {
    /// By the object's UID and resource version.
    under_way: Mutex<HashMap<(String, String), Weak<Decoding>>>,
}

impl Decoder {
    pub(super) async fn decode(
        &self,
        driver: Driver,
        object: LiveObject,
    ) -> Result<Decoded, Error> {
        let shared = self.decoding_of(object.uid(), object.resource_version());
        let work = move || shared.get_or_init(|| decode(driver, &object)).clone();
        Ok(tokio::task::spawn_blocking(work).await?)
    }

    fn decoding_of(&self, uid: &str, resource_version: &str) -> Arc<Decoding> {
        let mut under_way = self
            .under_way
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        under_way.retain(|_, decoding| decoding.strong_count() > 0);
        let key = (uid.to_owned(), resource_version.to_owned());
        let entry = under_way.entry(key).or_default();
        let shared = entry.upgrade().unwrap_or_default();
        *entry = Arc::downgrade(&shared);
        shared
    }
}

fn decode(driver: Driver, object: &LiveObject) -> Decoded {
    let meta = RecordMeta::of(object).ok_or("it has no version label")?;
    let stored = object["data"]["release"].as_str();
    let stored = stored.ok_or("it has no key \"release\"")?;
    let mut record = match driver {
        Driver::Secret => payload::decode(&payload::from_base64(stored.as_bytes())?),
        Driver::ConfigMap => payload::decode(stored.as_bytes()),
    }?;
    record.version = meta.revision;
    let documents = helm_chart::parse_manifest(&record.manifest).map_err(Error::from);
    let manifest = documents.and_then(Manifest::new);
    let manifest = manifest.map_err(|error| error.to_string())?;
    Ok(Revision {
        meta,
        record,
        manifest,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decoding_is_shared_only_for_the_same_version_and_only_while_it_is_in_use() {
        let decoder = Decoder::default();
        let first = decoder.decoding_of("a", "1");
        first.get_or_init(|| Err("it is damaged".to_owned()));
        let others = [("a", "1"), ("a", "2"), ("b", "1")];
        let is_done =
            others.map(|(uid, version)| decoder.decoding_of(uid, version).get().is_some());
        assert_eq!(is_done, [true, false, false]);

        drop(first);
        assert!(decoder.decoding_of("a", "1").get().is_none());
    }
}
