//! `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, read as Go's `http.ProxyFromEnvironment` reads them.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

/// The proxy that the environment sets for a request, if any. `variable` reads an environment variable.
///
/// As in Go, loopback addresses are never proxied, and whatever cannot be parsed is ignored.
pub fn proxy_for(
    scheme: &str,
    host: &str,
    port: u16,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<Url> {
    let either_case = |name: &str| {
        let values = [name.to_ascii_uppercase(), name.to_owned()].map(|name| variable(&name));
        values.into_iter().flatten().find(|value| !value.is_empty())
    };
    let proxy = parse_proxy(&either_case(&format!("{scheme}_proxy"))?)?;
    let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
    let is_loopback = host == "localhost" || address_of(&host).is_some_and(|ip| ip.is_loopback());
    let no_proxy = either_case("no_proxy").unwrap_or_default().to_lowercase();
    let is_exempt = no_proxy
        .split(',')
        .any(|entry| exempts(entry.trim(), &host, port));
    (!is_loopback && !is_exempt).then_some(proxy)
}

/// Reads a proxy's URL, or a bare `host:port`, which means HTTP.
///
/// Go lets a SOCKS proxy resolve host names, so `socks5` becomes `socks5h`, which says so to other clients.
pub fn parse_proxy(address: &str) -> Option<Url> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("http", address));
    let mut proxy = Url::parse(&format!("{scheme}://{rest}"))
        .ok()
        .filter(Url::has_host)?;
    if matches!(proxy.scheme(), "socks5" | "socks5h") {
        proxy.set_scheme("socks5h").ok()?;
        proxy.set_port(proxy.port().or(Some(1080))).ok()?;
    }
    Some(proxy)
}

/// Whether one entry of `NO_PROXY` covers a host and port.
fn exempts(entry: &str, host: &str, port: u16) -> bool {
    let address = address_of(host);
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let (name, only_port) = split_port(entry);
    if !only_port.is_empty() && only_port != port.to_string() {
        return false;
    }
    if address.is_some() {
        return address == address_of(name);
    }
    // `example.com` covers itself and its subdomains. `.example.com` and `*.example.com` cover only the subdomains.
    let parent = name.strip_prefix("*.").or(name.strip_prefix('.'));
    let Ok(Host::Domain(domain)) = Host::parse(parent.unwrap_or(name)) else {
        return false;
    };
    host.strip_suffix(&domain)
        .is_some_and(|prefix| prefix.ends_with('.') || prefix.is_empty() && parent.is_none())
}

/// Splits `host:port` or `[address]:port`. Anything else, such as a bare IPv6 address, has no port.
fn split_port(entry: &str) -> (&str, &str) {
    let split = match entry.strip_prefix('[') {
        Some(rest) => rest.split_once("]:"),
        None => entry
            .split_once(':')
            .filter(|(_, port)| !port.contains(':')),
    };
    split.unwrap_or((entry, ""))
}

fn address_of(host: &str) -> Option<IpAddr> {
    Some(host.parse::<IpAddr>().ok()?.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(scheme: &str, host: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable =
            |name: &str| Some(variables.iter().find(|pair| pair.0 == name)?.1.to_owned());
        proxy_for(scheme, host, 443, variable).map(String::from)
    }

    fn is_direct(host: &str, no_proxy: &str) -> bool {
        proxy(
            "https",
            host,
            &[("https_proxy", "proxy.test:3128"), ("NO_PROXY", no_proxy)],
        )
        .is_none()
    }

    #[test]
    fn loopback_and_exempt_hosts_go_direct() {
        for (host, no_proxy) in [
            ("localhost", ""),
            ("127.0.0.2", ""),
            ("[::1]", ""),
            ("10.0.0.1", "*"),
            ("a.test", "b.test, *"),
            ("a.test", ",, A.TEST ,"),
            ("API.a.test", "a.test"),
            ("api.a.test", ".a.test"),
            ("api.a.test", "*.a.test"),
            ("a.test", "a.test:443"),
            ("a.test", ":80,10.0.0.0/99,http://b,[,a.test"),
            ("xn--bcher-kva.test", "bücher.test"),
            ("10.1.2.3", "10.9.9.9/8"),
            ("10.1.2.3", "10.1.2.3:443"),
            ("[fd00::1]", "fd00::1"),
            ("[fd00::1]", "[fd00:0::1]:443"),
            ("[fd00::1]", "fd00::/8"),
        ] {
            assert!(is_direct(host, no_proxy), "{host} with {no_proxy}");
        }
    }

    #[test]
    fn near_misses_go_through_the_proxy() {
        for (host, no_proxy) in [
            ("a.test", ""),
            ("a.test", ","),
            ("a.test", "."),
            ("a.test", ":443"),
            ("nota.test", "a.test"),
            ("a.test", ".a.test"),
            ("a.test", "*.a.test"),
            ("a.test", "a.test:8443"),
            ("a.test", "https://a.test"),
            ("a.test", "a.*"),
            ("a.test", "10.0.0.0/8"),
            ("10.1.2.3", "10.1.2.3:80"),
            ("10.1.2.3", "10.*"),
            ("10.1.2.3", ".2.3"),
            ("10.1.2.3", "192.168.0.0/16"),
        ] {
            assert!(!is_direct(host, no_proxy), "{host} with {no_proxy}");
        }
    }

    #[test]
    fn the_scheme_chooses_the_variable_and_upper_case_wins_unless_empty() {
        let variables = [
            ("HTTPS_PROXY", "socks5://a"),
            ("https_proxy", "b"),
            ("HTTP_PROXY", ""),
            ("http_proxy", "me:pw@c:1"),
        ];
        assert_eq!(
            proxy("https", "x.test", &variables).unwrap(),
            "socks5h://a:1080"
        );
        assert_eq!(
            proxy("http", "x.test", &variables).unwrap(),
            "http://me:pw@c:1/"
        );
        assert_eq!(proxy("http", "x.test", &variables[..2]), None);
    }
}
