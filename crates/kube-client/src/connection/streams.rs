//! Shares the streams of HTTP/2 connections between requests and watches, so that neither can starve the other.

use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::link::Link;
use crate::sync::lock;

/// The API server allows this many streams on one connection.
const STREAMS: usize = 100;
/// Watches get the rest of the first connection's streams.
const REQUEST_STREAMS: usize = 72;

/// An extension of a request that says which share of the streams it uses.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Traffic {
    #[default]
    Normal,
    /// Urgent requests have a connection of their own, so that they never queue behind large ones.
    Urgent,
    /// More connections are opened as watches fill them.
    Watch,
}

pub(super) struct Streams {
    normal: Share,
    urgent: Share,
    watches: Mutex<Vec<Share>>,
}

struct Share(Arc<Link>, Arc<Semaphore>);

/// The right to one stream of a link, which is held until the response has been read.
pub(super) struct Stream {
    pub(super) link: Arc<Link>,
    _permit: Option<OwnedSemaphorePermit>,
}

impl Streams {
    pub(super) fn new() -> Self {
        let first = Arc::<Link>::default();
        Self {
            normal: Share::new(first.clone(), REQUEST_STREAMS),
            urgent: Share::new(Arc::default(), STREAMS),
            watches: vec![Share::new(first, STREAMS - REQUEST_STREAMS)].into(),
        }
    }

    pub(super) fn first_link(&self) -> &Link {
        &self.normal.0
    }

    pub(super) async fn acquire(&self, traffic: Traffic) -> Stream {
        let Share(link, permits) = match traffic {
            Traffic::Normal => &self.normal,
            Traffic::Urgent => &self.urgent,
            Traffic::Watch => return self.acquire_for_watch(),
        };
        Stream {
            link: link.clone(),
            _permit: permits.clone().acquire_owned().await.ok(),
        }
    }

    fn acquire_for_watch(&self) -> Stream {
        let mut shares = lock(&self.watches);
        loop {
            for Share(link, permits) in shares.iter() {
                if let Ok(permit) = permits.clone().try_acquire_owned() {
                    return Stream {
                        link: link.clone(),
                        _permit: Some(permit),
                    };
                }
            }
            shares.push(Share::new(Arc::default(), STREAMS));
        }
    }
}

impl Share {
    fn new(link: Arc<Link>, streams: usize) -> Self {
        Self(link, Arc::new(Semaphore::new(streams)))
    }
}
