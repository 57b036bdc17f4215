//! The arguments that name a release and its namespace.

use anyhow::{Result, anyhow};
use helm_chart::{KeyPath, SetKind, Values};
use kube_client::DEFAULT_NAMESPACE;
use protocol::{At, Model};

use crate::validated::{DnsLabel, validated_text};

const GVC_VALUE: &str = "cpln.gvc";

validated_text! {
    /// A name that Helm accepts for a release.
    ReleaseName, check_release_name
}

fn check_release_name(name: &str) -> Result<()> {
    Ok(helm_chart::validate_release_name(name)?)
}

#[derive(Model)]
#[attribute(validate = Self::check)]
pub(crate) struct Naming {
    /// The release's name: lower-case letters, digits, `-` and `.`, at most 53 characters.
    #[attribute(forces_replacement)]
    name: ReleaseName,
    /// The release's namespace. Defaults to `gvc`, or else to `default`.
    #[attribute(forces_replacement)]
    namespace: Option<DnsLabel>,
    /// The namespace under its Control Plane name. It also sets the value `cpln.gvc`, unless the
    /// chart's schema forbids that.
    gvc: Option<DnsLabel>,
}

impl Naming {
    fn check(&self) -> Result<()> {
        match (&self.namespace, &self.gvc) {
            (Some(namespace), Some(gvc)) if namespace != gvc => Err(anyhow!(
                "Two different namespaces\n\
                 `namespace` is {namespace} and `gvc` is {gvc}, but they name the same thing. \
                 Remove one of them."
            ))
            .at(Self::GVC),
            _ => Ok(()),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn namespace(&self) -> &str {
        self.namespace
            .as_deref()
            .or(self.gvc.as_deref())
            .unwrap_or(DEFAULT_NAMESPACE)
    }

    pub(crate) fn id(&self) -> String {
        format!("{}/{}", self.namespace(), self.name)
    }

    /// The keys that [`Self::complete`] adds. A chart that knows nothing of them may forbid them.
    pub(crate) fn implied_keys(&self) -> Result<Vec<KeyPath>> {
        self.gvc.iter().map(|_| Ok(GVC_VALUE.parse()?)).collect()
    }

    /// Adds the values that follow from the names, which win over the user's.
    pub(crate) fn complete(&self, mut values: Values) -> Result<Values> {
        if let Some(gvc) = &self.gvc {
            values
                .set(GVC_VALUE, gvc, SetKind::Verbatim)
                .at(Self::GVC)?;
        }
        Ok(values)
    }
}
