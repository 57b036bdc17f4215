//! Renders a chart into the next revision. Nothing here writes to the cluster.

mod cluster_view;
mod crds;
mod draft;
mod scenario;
mod templates;

pub(crate) use cluster_view::ClusterView;
pub(crate) use crds::{CRD_DIGEST, annotate, api_versions_of, crd_digests, load_crds, versions_of};
pub(crate) use draft::Draft;
pub(crate) use scenario::Scenario;
pub(crate) use templates::Templates;

/// A plan leaves its render in the cache, and an apply takes it from there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Plan,
    Apply,
}
