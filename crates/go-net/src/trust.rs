//! Checks a server's certificate as Go's `crypto/x509` does.
//!
//! rustls differs from Go in two ways that matter here. It refuses a server certificate that is itself among the
//! authorities, and it lets any authority sign, even one that has expired or is not marked as an authority.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, aws_lc_rs::default_provider, verify_tls12_signature,
    verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::SingleCertAndKey;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use rustls_platform_verifier::Verifier;
use x509_parser::prelude::{ASN1Time, X509Certificate, X509Version};

use crate::certificates::{Authorities, Identity, parse};

/// The operating system's authorities. They are read at the first handshake that needs them, and shared by clones.
#[derive(Clone, Debug, Default)]
pub struct SystemRoots(Arc<OnceLock<Result<Verifier, Error>>>);

/// Which servers to accept.
#[derive(Clone, Debug)]
pub struct Trust {
    pub authorities: Option<Authorities>,
    /// These are tried for a server that `authorities` do not vouch for.
    pub system: Option<SystemRoots>,
    /// Accepts any server.
    pub insecure: bool,
}

impl Trust {
    /// Trusts the given authorities alone, or the system's if none are given.
    pub fn new(authorities: Option<Authorities>) -> Self {
        Self {
            system: authorities.is_none().then(SystemRoots::default),
            authorities,
            insecure: false,
        }
    }

    /// A configuration that offers HTTP/2 and HTTP/1.1, and shows `identity` to a server that asks for one.
    pub fn client_config(self, identity: Option<Identity>) -> Result<ClientConfig, Error> {
        let builder = ClientConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(self));
        let mut config = match identity {
            Some(Identity(key)) => {
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key)))
            }
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(config)
    }
}

impl Authorities {
    fn verify(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let parsed = ParsedCertificate::try_from(leaf)?;
        if self.0.contains(leaf) {
            check_use(&parse(leaf).ok_or(CertificateError::BadEncoding)?, now)?;
        } else {
            let is_usable = |authority: X509Certificate| {
                may_sign(&authority) && check_use(&authority, now).is_ok()
            };
            let signers = self
                .0
                .iter()
                .filter(|der| parse(der).is_some_and(is_usable));
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(signers.cloned());
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots,
                chain,
                now,
                algorithms().all,
            )?;
        }
        verify_server_name(&parsed, name)
    }
}

/// Every certificate in a server's chain must be valid now, and must not be restricted to other purposes.
fn check_use(certificate: &X509Certificate, time: UnixTime) -> Result<(), CertificateError> {
    let unix_time = |date: ASN1Time| {
        UnixTime::since_unix_epoch(Duration::from_secs(
            date.timestamp().try_into().unwrap_or(0),
        ))
    };
    let validity = certificate.validity();
    let (not_before, not_after) = (
        unix_time(validity.not_before),
        unix_time(validity.not_after),
    );
    match certificate.extended_key_usage() {
        _ if time < not_before => Err(CertificateError::NotValidYetContext { time, not_before }),
        _ if time > not_after => Err(CertificateError::ExpiredContext { time, not_after }),
        Ok(None) => Ok(()),
        Ok(Some(usage)) if usage.value.any || usage.value.server_auth => Ok(()),
        _ => Err(CertificateError::InvalidPurpose),
    }
}

/// A version 1 certificate has no extensions to say that it is an authority, and counts as one.
fn may_sign(certificate: &X509Certificate) -> bool {
    let usage = certificate.key_usage();
    (certificate.is_ca() || certificate.version() == X509Version::V1)
        && usage.is_ok_and(|usage| usage.is_none_or(|usage| usage.value.key_cert_sign()))
}

fn algorithms() -> WebPkiSupportedAlgorithms {
    default_provider().signature_verification_algorithms
}

/// With `insecure`, the handshake's signature proves nothing either. Checking it would only refuse the old
/// certificates that rustls cannot parse.
impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verdict = match &self.authorities {
            _ if self.insecure => Ok(()),
            Some(authorities) => authorities.verify(leaf, chain, name, now),
            None => Err(CertificateError::UnknownIssuer.into()),
        };
        match &self.system {
            Some(SystemRoots(system)) if verdict.is_err() => {
                let system = system.get_or_init(|| Verifier::new(default_provider().into()));
                let system = system.as_ref().map_err(Clone::clone)?;
                system.verify_server_cert(leaf, chain, name, ocsp, now)
            }
            _ => verdict.map(|()| ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.insecure {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls12_signature(message, certificate, signature, &algorithms())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.insecure {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls13_signature(message, certificate, signature, &algorithms())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        algorithms().supported_schemes()
    }
}
