//! The arguments that say where a chart comes from.

use std::path::PathBuf;

use helm_source::ChartRef;
use protocol::{AttributePath, Diagnostic, Model};

#[derive(Model)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is an independent argument"
)]
pub(crate) struct ChartArguments {
    /// A chart's name in `repository`, or a folder, an archive, a URL, an `oci://` reference, or
    /// `repo/name` for a repository in Helm's `repositories.yaml`.
    pub(crate) chart: String,
    /// Where to find `chart`: an HTTP(S) or `oci://` URL, a URL that a Helm downloader plugin serves,
    /// a name in Helm's `repositories.yaml`, or a folder of charts.
    pub(crate) repository: Option<String>,
    /// The chart's version, or a range such as `^2.1`. Without it, the newest.
    pub(crate) version: Option<String>,
    /// Lets a pre-release be the newest version.
    #[attribute(default)]
    devel: bool,
    /// Fetches the dependencies that a local chart lacks, at the versions in its `Chart.lock`.
    /// Nothing is written into the chart's folder.
    #[attribute(default)]
    dependency_update: bool,
    /// Refuses a chart whose provenance file is not signed by a key in `keyring`.
    #[attribute(default)]
    pub(crate) verify: bool,
    /// The public keys for `verify`. Defaults to `~/.gnupg/pubring.gpg`.
    pub(crate) keyring: Option<PathBuf>,
    /// The user name for the repository.
    repository_username: Option<String>,
    /// The password for the repository.
    #[attribute(sensitive)]
    pub(crate) repository_password: Option<String>,
    /// Sends the repository's login also to other hosts that its index points at.
    #[attribute(default)]
    pass_credentials: bool,
    /// A PEM file of the certificate authorities that the repository's certificate may come from.
    repository_ca_file: Option<PathBuf>,
    /// A PEM file with the client certificate for the repository.
    repository_cert_file: Option<PathBuf>,
    /// A PEM file with the key of `repository_cert_file`.
    repository_key_file: Option<PathBuf>,
    /// Accepts any certificate from the repository. It has no effect on the cluster's.
    #[attribute(default)]
    insecure_skip_tls_verify: bool,
    /// Talks to an OCI registry without TLS.
    #[attribute(default)]
    plain_http: bool,
}

impl ChartArguments {
    pub(crate) fn reference(&self, write_only_password: Option<String>) -> ChartRef {
        ChartRef {
            chart: self.chart.clone(),
            repository: self.repository.clone(),
            version: self.version.clone(),
            devel: self.devel,
            dependency_update: self.dependency_update,
            verify: self.verify,
            keyring: self.keyring.clone(),
            username: self.repository_username.clone(),
            password: write_only_password.or_else(|| self.repository_password.clone()),
            pass_credentials: self.pass_credentials,
            ca_file: self.repository_ca_file.clone(),
            cert_file: self.repository_cert_file.clone(),
            key_file: self.repository_key_file.clone(),
            insecure_skip_tls_verify: self.insecure_skip_tls_verify,
            plain_http: self.plain_http,
        }
    }
}

/// Points a failure to get a chart at the argument to correct.
pub(crate) fn source_error(error: helm_source::Error) -> anyhow::Error {
    let argument = AttributePath::attribute(error.argument());
    let error = anyhow::Error::from(error).context("Cannot get the chart");
    Diagnostic::from(error).at(argument).into()
}
