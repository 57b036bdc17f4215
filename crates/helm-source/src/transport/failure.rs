//! What a failed exchange means to the user, and whether to try again.

use std::error::Error as StdError;
use std::{io, iter};

use url::Url;

use crate::Error;
use crate::access::shown;

pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) transient: bool,
}

impl Failure {
    pub(super) fn of(error: reqwest::Error, url: &Url) -> Self {
        let error = error.without_url();
        let root = causes(&error).last().unwrap_or(&error);
        let tls = root.downcast_ref::<rustls::Error>();
        let remedy = match tls {
            Some(rustls::Error::InvalidCertificate(
                rustls::CertificateError::UnknownIssuer | rustls::CertificateError::Other(_),
            )) => {
                "If a private authority signed the server's certificate, set `repository_ca_file`."
            }
            Some(rustls::Error::InvalidCertificate(_)) => {
                "Check the host's name and this machine's clock, or have the certificate replaced."
            }
            Some(rustls::Error::InvalidMessage(_)) => {
                "The server does not speak TLS. Use http://, or for a registry set `plain_http`."
            }
            Some(rustls::Error::AlertReceived(_)) => {
                "If the server needs a client certificate, check `repository_cert_file` and \
                 `repository_key_file`."
            }
            _ => {
                "Check the address, the network, HTTPS_PROXY and NO_PROXY, and whether the server \
                 needs a client certificate."
            }
        };
        Self {
            transient: tls.is_none() && !error.is_builder(),
            error: Error::Transfer {
                url: shown(url),
                cause: root.to_string(),
                remedy,
            },
        }
    }
}

fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    iter::successors(Some(error), |&error| {
        // `source` on an I/O error passes over the error that it wraps.
        match error
            .downcast_ref::<io::Error>()
            .and_then(io::Error::get_ref)
        {
            Some(wrapped) => Some(wrapped),
            None => error.source(),
        }
    })
}
