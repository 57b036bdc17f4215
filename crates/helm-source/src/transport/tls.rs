//! Whom to trust, and which certificate to show.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use rustls_platform_verifier::Verifier;

use crate::Error;
use crate::access::TlsFiles;

const CA: &str = "repository_ca_file";
const CERTIFICATE: &str = "repository_cert_file";
const KEY: &str = "repository_key_file";

/// Read at the first handshake that needs them, and then shared.
pub(super) type SystemRoots = Arc<OnceLock<Result<Verifier, rustls::Error>>>;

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
        let provider = Arc::new(aws_lc_rs::default_provider());
        let trust = Trust {
            private: self
                .files
                .ca
                .as_deref()
                .map(|path| PrivateRoots::read(path, &provider))
                .transpose()?,
            system: self.trusts_system.then_some(system_roots),
            insecure: self.files.insecure,
            provider: provider.clone(),
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Interrupted(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(trust));
        let mut config = match (&self.files.certificate, &self.files.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => builder
                .with_client_auth_cert(certificates(certificate, CERTIFICATE)?, private_key(key)?)
                .map_err(|error| {
                    Error::file(
                        KEY,
                        key,
                        format!("{error}. It must be the key of `{CERTIFICATE}`."),
                    )
                })?,
            (certificate, _) => {
                let missing = if certificate.is_none() {
                    CERTIFICATE
                } else {
                    KEY
                };
                return Err(Error::invalid(
                    missing,
                    format!("a client certificate needs `{missing}` too."),
                ));
            }
        };
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(config)
    }
}

fn read_pem(path: &Path, argument: &'static str) -> Result<String, Error> {
    let bytes = std::fs::read(path).map_err(|error| Error::file(argument, path, error))?;
    Ok(String::from_utf8_lossy(&bytes).replace('\u{feff}', ""))
}

fn certificates(
    path: &Path,
    argument: &'static str,
) -> Result<Vec<CertificateDer<'static>>, Error> {
    let found: Result<Vec<_>, _> =
        CertificateDer::pem_slice_iter(read_pem(path, argument)?.as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| {
        Error::file(
            argument,
            path,
            "it must hold PEM certificates (-----BEGIN CERTIFICATE-----).",
        )
    })
}

fn private_key(path: &Path) -> Result<PrivateKeyDer<'static>, Error> {
    PrivateKeyDer::from_pem_slice(read_pem(path, KEY)?.as_bytes()).map_err(|_| {
        Error::file(
            KEY,
            path,
            "it must hold a PEM private key without a passphrase.",
        )
    })
}

#[derive(Debug)]
struct PrivateRoots {
    certificates: Vec<CertificateDer<'static>>,
    verifier: Arc<WebPkiServerVerifier>,
}

impl PrivateRoots {
    fn read(path: &Path, provider: &Arc<CryptoProvider>) -> Result<Self, Error> {
        let certificates = certificates(path, CA)?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .map_err(|_| Error::file(CA, path, "none of its certificates can be read."))?;
        Ok(Self {
            certificates,
            verifier,
        })
    }
}

#[derive(Debug)]
struct Trust {
    private: Option<PrivateRoots>,
    system: Option<SystemRoots>,
    insecure: bool,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.insecure {
            return Ok(ServerCertVerified::assertion());
        }
        let mut verdict = Err(CertificateError::UnknownIssuer.into());
        if let Some(private) = &self.private {
            verdict = private
                .verifier
                .verify_server_cert(leaf, chain, name, ocsp, now);
            // Go accepts a server certificate that is itself in the file, even one marked as an
            // authority, as `openssl req -x509` makes it. Its dates are checked before either error.
            if let Err(rustls::Error::InvalidCertificate(
                CertificateError::Other(_) | CertificateError::UnknownIssuer,
            )) = verdict
                && private.certificates.contains(leaf)
            {
                verify_server_name(&ParsedCertificate::try_from(leaf)?, name)?;
                return Ok(ServerCertVerified::assertion());
            }
        }
        match &self.system {
            Some(system) if verdict.is_err() => {
                let verifier = system.get_or_init(|| Verifier::new(self.provider.clone()));
                verifier
                    .as_ref()
                    .map_err(Clone::clone)?
                    .verify_server_cert(leaf, chain, name, ocsp, now)
            }
            _ => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}
