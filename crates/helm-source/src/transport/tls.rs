//! Whom to trust, and which certificate to show.

use std::path::Path;

use go_net::{Authorities, Identity, PemError, SystemRoots, Trust};
use rustls::ClientConfig;

use crate::Error;
use crate::access::TlsFiles;

const CA: &str = "repository_ca_file";
const CERTIFICATE: &str = "repository_cert_file";
const KEY: &str = "repository_key_file";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Tls {
    files: TlsFiles,
    trusts_system: bool,
}

impl Tls {
    /// For the repository's own host, a CA file replaces the system's roots, as in Helm. Another
    /// host, such as a storage service, may have either kind of certificate and is shown none.
    pub(super) fn new(files: &TlsFiles, own_host: bool) -> Self {
        let mut files = files.clone();
        if !own_host {
            (files.certificate, files.key) = (None, None);
        }
        Self {
            trusts_system: files.ca.is_none() || !own_host,
            files,
        }
    }

    pub(super) fn config(&self, system_roots: SystemRoots) -> Result<ClientConfig, Error> {
        let trust = Trust {
            authorities: self.files.ca.as_deref().map(authorities).transpose()?,
            system: self.trusts_system.then_some(system_roots),
            insecure: self.files.insecure,
        };
        let missing = |argument| {
            Error::invalid(
                argument,
                format!("a client certificate needs `{argument}` too."),
            )
        };
        let identity = match (&self.files.certificate, &self.files.key) {
            (None, None) => None,
            (Some(certificate), Some(key)) => Some(identity(certificate, key)?),
            (None, Some(_)) => return Err(missing(CERTIFICATE)),
            (Some(_), None) => return Err(missing(KEY)),
        };
        trust
            .client_config(identity)
            .map_err(|error| Error::Interrupted(error.to_string()))
    }
}

fn authorities(path: &Path) -> Result<Authorities, Error> {
    Authorities::from_pem(&read(path, CA)?).map_err(|error| Error::file(CA, path, error))
}

fn identity(certificate: &Path, key: &Path) -> Result<Identity, Error> {
    Identity::from_pem(&read(certificate, CERTIFICATE)?, &read(key, KEY)?).map_err(|error| {
        match error {
            PemError::NoCertificate => Error::file(CERTIFICATE, certificate, error),
            PemError::WrongKey => {
                Error::file(KEY, key, format!("it must be the key of `{CERTIFICATE}`."))
            }
            PemError::NoKey | PemError::UnsupportedKey => Error::file(KEY, key, error),
        }
    })
}

fn read(path: &Path, argument: &'static str) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::file(argument, path, error))
}
