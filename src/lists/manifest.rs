//! The list and the identity of `windlass_manifest`.

use anyhow::Result;
use helm_release::marks::{RECORD_LABEL, RELEASE_NAME};
use kube_client::{LiveObject, ObjectRef};
use protocol::{List, Model, State};

use crate::arguments::{ReadTimeout, Selection, object_id};
use crate::kinds::marks;
use crate::kinds::object_set::Objects;
use crate::lifecycle::{Managed, Prior, explain};
use crate::provider::Call;
use crate::resources::Manifest;

/// Kubernetes keeps this `ConfigMap` in every namespace, and gives it no owner reference.
const ROOT_CA: &str = "kube-root-ca.crt";

/// Finds objects of one kind to import, each as a manifest of its own.
#[derive(Model)]
pub(crate) struct Manifests {
    #[attribute(flatten)]
    selection: Selection,
    /// Also finds what a controller or a Helm release owns, and Helm's release records. A manifest would compete with
    /// the owner for such an object.
    #[attribute(default)]
    include_owned: bool,
    /// Leaves out the objects that carry the token of a Windlass resource, from which an import would take them.
    #[attribute(default)]
    skip_managed: bool,
    #[attribute(flatten)]
    timeout: ReadTimeout,
}

#[derive(Model)]
pub(crate) struct Identity {
    /// The object's API version, such as `apps/v1`.
    api_version: String,
    /// The object's kind.
    kind: String,
    /// The object's namespace. Without it, `default`; a cluster-scoped object has none.
    namespace: Option<String>,
    /// The object's name.
    name: String,
}

impl List for Manifests {
    type Resource = Managed<Objects<Manifest>>;
    type Identity = Identity;

    fn identity(state: &State<Self::Resource>) -> Option<Identity> {
        Objects::only_object(Prior::of(state)).map(Identity::from)
    }

    fn import_id(identity: &Identity) -> String {
        object_id(&ObjectRef::new(
            &identity.api_version,
            &identity.kind,
            identity.namespace.as_deref(),
            &identity.name,
        ))
    }

    async fn list(&self, call: &Call) -> Result<Vec<Identity>> {
        let (session, query) = (self.timeout.session(call)?, self.selection.query());
        let found = session
            .list(&query.metadata_only())
            .await
            .map_err(|error| explain(self.selection.subject(), "cannot be listed", error, None))?;
        let wanted = found.iter().filter(|live| self.wants(live));
        let mut objects: Vec<_> = wanted.map(|live| live.reference().clone()).collect();
        objects.sort();
        Ok(objects.into_iter().map(Identity::from).collect())
    }
}

impl Manifests {
    fn wants(&self, live: &LiveObject) -> bool {
        let is_managed = live.annotation(marks::OWNER).is_some();
        let is_skipped = self.skip_managed && is_managed || !self.include_owned && is_owned(live);
        !is_skipped && !live.is_terminating()
    }
}

fn is_owned(live: &LiveObject) -> bool {
    let (object, mut owners) = (live.reference(), live.owner_references().iter());
    owners.any(|owner| owner.controller == Some(true))
        || object.is("", "ConfigMap") && object.name == ROOT_CA
        || live.annotation(RELEASE_NAME).is_some()
        || live.label(RECORD_LABEL.0) == Some(RECORD_LABEL.1)
}

impl From<ObjectRef> for Identity {
    fn from(object: ObjectRef) -> Self {
        Self {
            api_version: object.api_version,
            kind: object.kind,
            namespace: object.namespace,
            name: object.name,
        }
    }
}
