//! Carries a template's questions to the cluster. Template values cannot borrow, so they hold this in its place.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::mpsc::{self, Sender};

use serde_json::Value;

use crate::{Cluster, ClusterError, Consulted, Error, KubeVersion};

type Question = Box<dyn FnOnce(&dyn Cluster) + Send>;

pub(super) struct Relay {
    questions: RefCell<Option<Sender<Question>>>,
    kube_version: OnceCell<KubeVersion>,
    api_versions: OnceCell<Vec<String>>,
    looked_up: Cell<bool>,
    /// Reading a field cannot fail, so a failed question gets a blank answer, and the render is then stopped.
    failure: RefCell<Option<Error>>,
}

impl Relay {
    pub(super) fn new(questions: Sender<Question>) -> Self {
        Self {
            questions: RefCell::new(Some(questions)),
            kube_version: OnceCell::new(),
            api_versions: OnceCell::new(),
            looked_up: Cell::new(false),
            failure: RefCell::new(None),
        }
    }

    pub(super) fn kube_version(&self) -> &KubeVersion {
        self.kube_version
            .get_or_init(|| self.ask("its version".to_owned(), |cluster| cluster.kube_version()))
    }

    pub(super) fn api_versions(&self) -> &[String] {
        self.api_versions.get_or_init(|| {
            self.ask("its API versions".to_owned(), |cluster| {
                cluster.api_versions()
            })
        })
    }

    pub(super) fn lookup(
        &self,
        [api_version, kind, namespace, name]: [String; 4],
    ) -> Option<Value> {
        self.looked_up.set(true);
        let subject = format!(
            "the chart's lookup of {api_version} {kind} {name:?} in namespace {namespace:?}"
        );
        self.ask(subject, move |cluster| {
            cluster.lookup(&api_version, &kind, &namespace, &name)
        })
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failure.borrow().is_some()
    }

    pub(super) fn outcome(&self) -> (Consulted, Option<Error>) {
        let consulted = Consulted {
            kube_version: self.kube_version.get().is_some(),
            api_versions: self.api_versions.get().is_some(),
            lookup: self.looked_up.get(),
        };
        (consulted, self.failure.take())
    }

    fn ask<T: Default + Send + 'static>(
        &self,
        subject: String,
        question: impl FnOnce(&dyn Cluster) -> Result<T, ClusterError> + Send + 'static,
    ) -> T {
        let (reply, answer) = mpsc::channel();
        let question: Question = Box::new(move |cluster| drop(reply.send(question(cluster))));
        // An unsent question is dropped with its `reply`, which ends the wait below.
        drop(
            self.questions
                .borrow()
                .as_ref()
                .filter(|_| !self.has_failed())
                .map(|questions| questions.send(question)),
        );
        answer
            .recv()
            .unwrap_or_else(|closed| Err(closed.into()))
            .unwrap_or_else(|cause| {
                self.failure
                    .borrow_mut()
                    .get_or_insert(Error::Cluster { subject, cause });
                T::default()
            })
    }
}

/// Releases the answering thread when dropped. The relay itself may never be, since values can refer to each other.
pub(super) struct Closing<'a>(pub &'a Relay);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.questions.take();
    }
}
