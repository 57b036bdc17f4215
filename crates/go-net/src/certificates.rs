//! Reads certificates and keys from PEM.

use std::sync::Arc;

use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::sign::CertifiedKey;
use x509_parser::prelude::X509Certificate;

/// Why some PEM text cannot be used. The message is a sentence about that text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PemError {
    #[error("it must hold PEM certificates (-----BEGIN CERTIFICATE-----).")]
    NoCertificate,
    #[error("it must hold a PEM private key without a passphrase.")]
    NoKey,
    #[error("it must be an ECDSA key, an Ed25519 key, or an RSA key of at least 2048 bits.")]
    UnsupportedKey,
    #[error("it must be the key of the client certificate.")]
    WrongKey,
}

/// The certificates that a user gave to check a server against. There is at least one.
#[derive(Clone, Debug)]
pub struct Authorities(pub(crate) Vec<CertificateDer<'static>>);

impl Authorities {
    pub fn from_pem(pem: &[u8]) -> Result<Self, PemError> {
        let mut certificates = certificates(pem)?;
        certificates.retain(|certificate| parse(certificate).is_some());
        certificates.first().ok_or(PemError::NoCertificate)?;
        Ok(Self(certificates))
    }
}

/// A client certificate with its key.
#[derive(Clone, Debug)]
pub struct Identity(pub(crate) Arc<CertifiedKey>);

impl Identity {
    /// Unlike rustls' own check of the pair, this accepts an X.509 version 1 certificate.
    pub fn from_pem(certificate: &[u8], key: &[u8]) -> Result<Self, PemError> {
        let chain = certificates(certificate)?;
        let leaf = chain
            .first()
            .and_then(parse)
            .ok_or(PemError::NoCertificate)?;
        let key = PrivateKeyDer::from_pem_slice(&normalized(key)).map_err(|_| PemError::NoKey)?;
        let key = any_supported_type(&key).map_err(|_| PemError::UnsupportedKey)?;
        if key
            .public_key()
            .is_some_and(|public| *public != *leaf.public_key().raw)
        {
            return Err(PemError::WrongKey);
        }
        Ok(Self(Arc::new(CertifiedKey::new(chain, key))))
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.0.cert == other.0.cert
    }
}

pub(crate) fn parse<'a>(certificate: &'a CertificateDer<'_>) -> Option<X509Certificate<'a>> {
    Some(x509_parser::parse_x509_certificate(certificate).ok()?.1)
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, PemError> {
    let certificates: Result<_, _> = CertificateDer::pem_slice_iter(&normalized(pem)).collect();
    certificates.map_err(|_| PemError::NoCertificate)
}

/// Removes the byte order marks that editors add, and the indentation of a heredoc.
fn normalized(pem: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(pem).replace('\u{feff}', "");
    text.lines()
        .flat_map(|line| [line.trim(), "\n"])
        .collect::<String>()
        .into()
}
