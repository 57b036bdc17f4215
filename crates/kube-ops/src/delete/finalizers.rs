//! Waits for a terminating object to go, and explains why it does not.

use futures::StreamExt;
use kube_client::{
    LiveObject, Query, Session,
    json::{items, text},
};

use tokio::time::timeout;

use crate::{
    error::{Error, Result},
    progress::{Progress, REPEAT_AFTER},
};

/// Waits until the object with the UID of `terminating` no longer exists.
pub(crate) async fn await_deletion(session: &Session, terminating: &LiveObject) -> Result<()> {
    let object = terminating.reference();
    let is_same = |live: &LiveObject| live.uid() == terminating.uid();
    let mut states = session.watch(Query::beside(object).name(&object.name).metadata_only());
    let mut progress = Progress::default();
    loop {
        progress.note(format!(
            "Waiting for {object} to go: {}.",
            obstacle(terminating)
        ));
        match timeout(REPEAT_AFTER, states.next()).await {
            Ok(Some(Ok(found))) if !found.iter().any(is_same) => return Ok(()),
            Ok(Some(Err(error))) if !error.is_timeout() => return Err(error.into()),
            Ok(None) => break,
            _ => {}
        }
    }
    match session.get(object).await?.filter(is_same) {
        Some(live) => Err(Error::Stuck {
            object: object.clone().into(),
            obstacle: obstacle(&live),
        }),
        None => Ok(()),
    }
}

fn obstacle(live: &LiveObject) -> String {
    // A namespace's conditions say what is left in it, and which finalizers that waits for.
    let contents = items(&live["status"]["conditions"])
        .iter()
        .filter(|condition| live["kind"] == "Namespace" && condition["status"] == "True")
        .map(|condition| text(&condition["message"]).to_owned());
    let finalizers = live.finalizers().iter().map(|name| match name.as_str() {
        "foregroundDeletion" => {
            "it waits for its pods, and whatever else it owns, to go".to_owned()
        }
        name => format!("it waits for the finalizer {name}"),
    });
    let obstacles: Vec<_> = finalizers.chain(contents).collect();
    if obstacles.is_empty() {
        "it has not finished terminating".to_owned()
    } else {
        obstacles.join("; ")
    }
}
