//! The Terraform resources.

use super::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resource {
    ManifestA,
    ManifestB,
    ReleaseA,
    ReleaseB,
    PatchA,
    PatchB,
    Project,
    ChallManager,
    ClusterAuth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Manifest,
    Release,
    Patch,
    Component,
}

impl Resource {
    pub(crate) const ALL: [Self; 9] = [
        Self::ManifestA,
        Self::ManifestB,
        Self::ReleaseA,
        Self::ReleaseB,
        Self::PatchA,
        Self::PatchB,
        Self::Project,
        Self::ChallManager,
        Self::ClusterAuth,
    ];

    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::ManifestA | Self::ManifestB => Kind::Manifest,
            Self::ReleaseA | Self::ReleaseB => Kind::Release,
            Self::PatchA | Self::PatchB => Kind::Patch,
            Self::Project | Self::ChallManager | Self::ClusterAuth => Kind::Component,
        }
    }

    /// Its address, less the number that a rename raises.
    pub(crate) fn stem(self) -> &'static str {
        match self {
            Self::ManifestA => "windlass_manifest.a",
            Self::ManifestB => "windlass_manifest.b",
            Self::ReleaseA => "windlass_helm_release.a",
            Self::ReleaseB => "windlass_helm_release.b",
            Self::PatchA => "windlass_patch.a",
            Self::PatchB => "windlass_patch.b",
            Self::Project => "windlass_project.it",
            Self::ChallManager => "windlass_chall_manager.it",
            Self::ClusterAuth => "windlass_cluster_auth.it",
        }
    }

    pub(crate) fn at(address: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|resource| address.starts_with(resource.stem()))
    }

    /// The name of a release or a component.
    pub(crate) fn name(self, namespace: &str) -> String {
        match self {
            Self::ReleaseA => "alpha".to_owned(),
            Self::ReleaseB => "beta".to_owned(),
            _ => namespace.to_owned(),
        }
    }

    /// The objects that a component always has, of those that the judge reads.
    pub(crate) fn fixed_objects(self) -> &'static [Object] {
        match self {
            Self::Project => &[Object::Team, Object::Quota],
            Self::ChallManager => &[Object::Manager, Object::Challenges],
            Self::ClusterAuth => &[Object::Role],
            _ => &[],
        }
    }

    /// Whether a step may add this object to it.
    pub(crate) fn accepts(self, object: Object) -> bool {
        match self.kind() {
            Kind::Manifest | Kind::Release => Object::FREE.contains(&object),
            Kind::Component => self == Self::Project && object == Object::Limits,
            Kind::Patch => false,
        }
    }
}
