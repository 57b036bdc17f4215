//! `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, read as Go reads them.

use reqwest::NoProxy;
use url::{Host, Url};

use crate::{Environment, Error};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Proxy {
    address: String,
    exceptions: String,
}

impl Proxy {
    pub(super) fn for_url(environment: &Environment, url: &Url) -> Option<Self> {
        let loopback = match url.host()? {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        };
        if loopback {
            return None;
        }
        let either_case = |name: &str| {
            environment
                .text(&name.to_ascii_uppercase())
                .or_else(|| environment.text(name))
        };
        let address = either_case(&format!("{}_proxy", url.scheme()))?;
        // reqwest knows neither `*.domain` nor `host:port`, and applies `*` to names only.
        let port = format!(":{}", url.port_or_known_default()?);
        let listed = either_case("no_proxy").unwrap_or_default();
        let exceptions: Vec<_> = listed
            .split(',')
            .map(str::trim)
            .map(|entry| {
                entry
                    .strip_suffix(&port)
                    .unwrap_or(entry)
                    .trim_start_matches("*.")
            })
            .collect();
        (!exceptions.contains(&"*")).then(|| Self {
            address,
            exceptions: exceptions.join(","),
        })
    }

    pub(super) fn settings(&self) -> Result<reqwest::Proxy, Error> {
        let proxy = reqwest::Proxy::all(&self.address).map_err(|_| {
            Error::invalid(
                "repository",
                "HTTPS_PROXY or HTTP_PROXY is not a URL such as http://proxy.example.com:3128.",
            )
        })?;
        Ok(proxy.no_proxy(NoProxy::from_string(&self.exceptions)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exceptions(url: &str, no_proxy: &str) -> Option<String> {
        let environment = [("https_proxy", "proxy.test:3128"), ("NO_PROXY", no_proxy)]
            .into_iter()
            .collect();
        Proxy::for_url(&environment, &url.parse().unwrap()).map(|proxy| proxy.exceptions)
    }

    #[test]
    fn loopback_other_schemes_and_a_star_go_direct() {
        for url in [
            "https://localhost",
            "https://127.0.0.2",
            "https://[::1]",
            "http://a.test",
        ] {
            assert_eq!(exceptions(url, ""), None, "{url}");
        }
        assert_eq!(exceptions("https://10.0.0.1", "*"), None);
    }

    #[test]
    fn wildcards_and_the_urls_own_port_are_understood() {
        let understood = exceptions("https://a.test", "*.corp.test, a.test:443,b.test:8443");
        assert_eq!(understood.as_deref(), Some("corp.test,a.test,b.test:8443"));
    }
}
