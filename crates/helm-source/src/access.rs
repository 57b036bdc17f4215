//! Credentials and TLS settings, and the one host that they belong to.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::ChartRef;
use crate::reference::given_path;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Login {
    pub(crate) username: String,
    pub(crate) password: String,
}

impl Login {
    pub(crate) fn new(username: &str, password: &str) -> Option<Self> {
        (!username.is_empty() || !password.is_empty()).then(|| Self {
            username: username.to_owned(),
            password: password.to_owned(),
        })
    }

    /// Moves the login out of a URL such as `https://user:password@host`.
    pub(crate) fn take_from(url: &mut Url) -> Option<Self> {
        let password = url.password().unwrap_or_default();
        let login = Self::new(&decoded(url.username()), &decoded(password));
        remove_login(url);
        login
    }

    /// The value of an `Authorization` header.
    pub(crate) fn basic(&self) -> String {
        format!(
            "Basic {}",
            BASE64_STANDARD.encode(format!("{}:{}", self.username, self.password))
        )
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct TlsFiles {
    pub(crate) ca: Option<PathBuf>,
    pub(crate) certificate: Option<PathBuf>,
    pub(crate) key: Option<PathBuf>,
    pub(crate) insecure: bool,
}

/// A scheme, a host and a port.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    scheme: String,
    host: String,
    port: Option<u16>,
}

impl Site {
    pub(crate) fn of(url: &Url) -> Self {
        Self {
            scheme: url.scheme().to_owned(),
            host: url.host_str().unwrap_or_default().to_ascii_lowercase(),
            port: url.port(),
        }
    }

    /// Whether what was meant for this site may go to `url`. Moving from HTTP to HTTPS on the
    /// standard ports is the only change allowed.
    pub(crate) fn covers(&self, url: &Url) -> bool {
        let other = Self::of(url);
        let upgraded = self.scheme == "http" && other.scheme == "https" && self.port.is_none();
        (self.scheme == other.scheme || upgraded)
            && self.host == other.host
            && self.port == other.port
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    /// Where the login and the client certificate may go. A local chart has no such place.
    pub(crate) home: Option<Site>,
    pub(crate) login: Option<Login>,
    pub(crate) pass_credentials: bool,
    pub(crate) tls: TlsFiles,
    pub(crate) plain_http: bool,
}

impl Access {
    pub(crate) fn of(reference: &ChartRef) -> Self {
        Self {
            home: None,
            login: Login::new(
                reference.username.as_deref().unwrap_or_default(),
                reference.password.as_deref().unwrap_or_default(),
            ),
            pass_credentials: reference.pass_credentials,
            tls: TlsFiles {
                ca: given_path(reference.ca_file.as_deref()),
                certificate: given_path(reference.cert_file.as_deref()),
                key: given_path(reference.key_file.as_deref()),
                insecure: reference.insecure_skip_tls_verify,
            },
            plain_http: reference.plain_http,
        }
    }

    pub(crate) fn is_home(&self, url: &Url) -> bool {
        self.home.as_ref().is_some_and(|home| home.covers(url))
    }

    pub(crate) fn trusts(&self, url: &Url) -> bool {
        self.pass_credentials || self.is_home(url)
    }

    pub(crate) fn login_for(&self, url: &Url) -> Option<&Login> {
        self.login.as_ref().filter(|_| self.trusts(url))
    }

    /// The settings for going on to `url`, which a chart or an index named.
    pub(crate) fn towards(&self, url: &Url) -> Self {
        let mut access = Self {
            home: Some(Site::of(url)),
            ..self.clone()
        };
        if !self.trusts(url) {
            (access.login, access.tls.certificate, access.tls.key) = (None, None, None);
        }
        access
    }

    /// Fills in what is unset here.
    pub(crate) fn or(mut self, fallback: Self) -> Self {
        if self.login.is_none() {
            self.login = fallback.login;
            self.pass_credentials |= fallback.pass_credentials;
        }
        if self.tls.certificate.is_none() && self.tls.key.is_none() {
            (self.tls.certificate, self.tls.key) = (fallback.tls.certificate, fallback.tls.key);
        }
        self.tls.ca = self.tls.ca.or(fallback.tls.ca);
        self.tls.insecure |= fallback.tls.insecure;
        self.plain_http |= fallback.plain_http;
        self
    }
}

/// A URL as messages show it. Queries go too, since they carry signatures and tokens.
pub(crate) fn shown(url: &Url) -> String {
    let mut url = url.clone();
    remove_login(&mut url);
    url.set_query(None);
    url.set_fragment(None);
    url.into()
}

pub(crate) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub(crate) fn remove_login(url: &mut Url) {
    // These fail only for a URL that cannot have a login.
    let _ = url.set_password(None);
    let _ = url.set_username("");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_covers_only_itself_and_its_upgrade_to_https() {
        for (site, url, covered) in [
            ("https://a.test/x", "https://A.test:443/y", true),
            ("http://a.test", "https://a.test", true),
            ("https://a.test", "http://a.test", false),
            ("http://a.test:8080", "https://a.test:8080", false),
            ("https://a.test", "https://a.test:8443", false),
            ("https://a.test", "https://sub.a.test", false),
            ("s3://bucket/x", "s3://bucket/y", true),
            ("s3://bucket/x", "s3://other/x", false),
        ] {
            let covers = Site::of(&site.parse().unwrap()).covers(&url.parse().unwrap());
            assert_eq!(covers, covered, "{site} and {url}");
        }
    }
}
