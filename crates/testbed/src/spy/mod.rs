//! A relay in front of the API server that reads HTTP: it records requests and injects faults.

mod fault;
mod forward;
mod request;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;

use fault::Rule;
pub use fault::{Fault, Moment};
use forward::{Shared, forward};
pub use request::Request;

use crate::background::lock;
use crate::network::Server;
use crate::{Access, Identity};

pub struct Spy {
    shared: Arc<Shared>,
    access: Access,
    _server: Server,
}

impl Spy {
    pub fn on(cluster: &Access) -> Self {
        let shared = Arc::new(Shared::new(cluster.api.clone()));
        let identity = Identity::new(&["127.0.0.1", "localhost"]);
        let routes = Router::new()
            .fallback(forward)
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let server = Server::counted_by(
            shared.connections.clone(),
            routes,
            Some(identity.acceptor()),
        );
        let access = Access::new(&server.url(), &identity.ca_pem, cluster.token());
        Self {
            shared,
            access: access.within(cluster.namespace_name()),
            _server: server,
        }
    }

    /// Delays each request. Use it when counting round trips, so that concurrent requests overlap.
    #[must_use]
    pub fn round_trip(self, time: Duration) -> Self {
        *lock(&self.shared.round_trip) = time;
        self
    }

    /// The cluster, as reached through this spy.
    pub fn access(&self) -> Access {
        self.access.clone()
    }

    pub fn requests(&self) -> Vec<Request> {
        lock(&self.shared.log)
            .iter()
            .map(|request| lock(request).clone())
            .collect()
    }

    pub fn writes(&self) -> Vec<Request> {
        self.requests()
            .into_iter()
            .filter(Request::is_write)
            .collect()
    }

    /// The longest chain in which each request was sent after the one before was answered.
    pub fn longest_chain(&self) -> Vec<Request> {
        request::longest_chain(&self.requests())
    }

    /// The length of [`Spy::longest_chain`].
    pub fn round_trips(&self) -> usize {
        self.longest_chain().len()
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        self.shared.connections.accepted()
    }

    /// Forgets faults, requests and the count of connections.
    pub fn reset(&self) {
        self.heal();
        lock(&self.shared.log).clear();
        self.shared.connections.forget();
    }

    /// Forgets faults.
    pub fn heal(&self) {
        lock(&self.shared.rules).clear();
    }

    /// Strikes the `nth` write from now, counting from 1.
    pub fn at_write(&self, nth: usize, fault: Fault) {
        let skip = nth.checked_sub(1).expect("writes count from 1");
        let matches = Box::new(Request::is_write);
        lock(&self.shared.rules).push(Rule {
            matches,
            skip,
            times: 1,
            fault,
        });
    }

    pub fn once(&self, matches: impl Fn(&Request) -> bool + Send + 'static, fault: Fault) {
        self.times(1, matches, fault);
    }

    pub fn always(&self, matches: impl Fn(&Request) -> bool + Send + 'static, fault: Fault) {
        self.times(usize::MAX, matches, fault);
    }

    pub fn times(
        &self,
        times: usize,
        matches: impl Fn(&Request) -> bool + Send + 'static,
        fault: Fault,
    ) {
        lock(&self.shared.rules).push(Rule {
            matches: Box::new(matches),
            skip: 0,
            times,
            fault,
        });
    }
}
