//! Mutual TLS, in which each side trusts exactly the one certificate that the other announced.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, ServerConfig,
    SignatureScheme,
};
use tokio_rustls::TlsAcceptor;

/// An acceptor for the holder of `client_pem` alone, and the new certificate that it presents.
pub(super) fn acceptor(client_pem: &str) -> Result<(TlsAcceptor, CertificateDer<'static>)> {
    let client = CertificateDer::from_pem_slice(client_pem.as_bytes()).context(
        "Terraform gave no certificate, and this provider serves nobody without one. Unset TF_DISABLE_PLUGIN_TLS",
    )?;
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let certificate = own.cert.der().clone();
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());

    // Terraform's key is on the curve P-521, which ring lacks.
    let provider = crypto::aws_lc_rs::default_provider();
    let verifier = Pinned {
        client,
        algorithms: provider.signature_verification_algorithms,
    };
    let mut config = ServerConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(Arc::new(verifier))
        .with_single_cert(vec![certificate.clone()], key.into())?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    config.send_tls13_tickets = 0;
    Ok((Arc::new(config).into(), certificate))
}

#[derive(Debug)]
struct Pinned {
    client: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if *presented == self.client {
            Ok(ClientCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P521_SHA512};
    use rustls::sign::{CertifiedKey, SingleCertAndKey};
    use rustls::{ClientConfig, RootCertStore};
    use tokio_rustls::TlsConnector;

    use super::*;

    fn identity() -> (rcgen::Certificate, KeyPair) {
        let key = KeyPair::generate_for(&PKCS_ECDSA_P521_SHA512).unwrap();
        (CertificateParams::default().self_signed(&key).unwrap(), key)
    }

    async fn admits(
        announced: &rcgen::Certificate,
        presented: Option<(&rcgen::Certificate, &KeyPair)>,
    ) -> bool {
        let (acceptor, server) = acceptor(&announced.pem()).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(server).unwrap();
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let client = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots);
        let client = match presented {
            Some((certificate, key)) => {
                let key = provider
                    .key_provider
                    .load_private_key(PrivatePkcs8KeyDer::from(key.serialize_der()).into());
                let identity = CertifiedKey::new(vec![certificate.der().clone()], key.unwrap());
                client.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
            None => client.with_no_client_auth(),
        };
        let (near, far) = tokio::io::duplex(1 << 16);
        let connecting =
            TlsConnector::from(Arc::new(client)).connect("localhost".try_into().unwrap(), near);
        tokio::join!(acceptor.accept(far), connecting).0.is_ok()
    }

    #[tokio::test]
    async fn only_the_holder_of_the_announced_certificate_is_admitted() {
        let (announced, key) = identity();
        let (other, other_key) = identity();
        assert!(admits(&announced, Some((&announced, &key))).await);
        assert!(!admits(&announced, None).await);
        assert!(!admits(&announced, Some((&other, &other_key))).await);
        assert!(!admits(&announced, Some((&announced, &other_key))).await);
    }
}
