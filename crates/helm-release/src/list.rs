//! Finds the releases in a cluster, from the metadata of their records.

use std::collections::{BTreeMap, HashSet};

use futures::try_join;
use kube_client::{LiveObject, Query, Session};

use crate::driver::Driver;
use crate::error::Error;
use crate::marks::RECORD_LABEL;
use crate::ownership::token_on;
use crate::status::Status;
use crate::storage::RecordMeta;

pub struct Listed {
    pub namespace: String,
    pub name: String,
    /// Whether some caller has put its token on the release.
    pub has_token: bool,
}

/// The installed releases whose latest record matches the label `selector`, in order of namespace and name.
pub async fn list(
    session: &Session,
    driver: Driver,
    namespace: Option<&str>,
    selector: &str,
) -> Result<Vec<Listed>, Error> {
    let records = |labels: String| async move {
        let query = Query::new("v1", &driver.to_string()).namespace(namespace.unwrap_or_default());
        session.list(&query.labels(&labels).metadata_only()).await
    };
    // An older record may match where the latest does not, so all of them are needed too.
    let is_record = format!("{}={}", RECORD_LABEL.0, RECORD_LABEL.1);
    let (all, selected) = try_join!(records(is_record.clone()), async {
        match selector.trim() {
            "" => Ok(None),
            _ => records(format!("{is_record},{selector}")).await.map(Some),
        }
    })?;
    let selected = selected.as_ref().unwrap_or(&all).iter();
    let selected: HashSet<_> = selected.map(LiveObject::uid).collect();

    let mut releases: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for record in &all {
        if let Some(name) = record.label("name") {
            let key = (record.reference().namespace_or_default(), name);
            releases.entry(key).or_default().push(record.clone());
        }
    }
    let listed = releases
        .into_iter()
        .filter_map(|((namespace, name), records)| {
            let records = RecordMeta::sorted(&records);
            let latest = records.last()?;
            let is_wanted = latest.status != Status::Uninstalled && selected.contains(&*latest.uid);
            is_wanted.then(|| Listed {
                namespace: namespace.to_owned(),
                name: name.to_owned(),
                has_token: token_on(&records).is_some(),
            })
        });
    Ok(listed.collect())
}
