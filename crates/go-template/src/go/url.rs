//! Go's `net/url`, which unlike a browser's parser normalises nothing.

use std::net::IpAddr;

use bstr::ByteSlice;

/// A part of a URL. Each leaves different punctuation unescaped.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Host,
    User,
    Path,
    Query,
    Fragment,
}

impl Part {
    fn allows(self, byte: u8) -> bool {
        let punctuation: &[u8] = match self {
            Self::Host => b"!$&'()*+,;=:[]<>\"",
            Self::User => b"$&+,;=",
            Self::Path => b"$&+,/:;=@",
            Self::Query => b"",
            Self::Fragment => b"$&+,/:;=?@!()*",
        };
        byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || punctuation.contains(&byte)
    }

    pub(crate) fn escape(self, text: &[u8]) -> Vec<u8> {
        crate::limits::spend(text.len());
        let mut escaped = Vec::with_capacity(text.len());
        for &byte in text {
            match byte {
                b' ' if self == Self::Query => escaped.push(b'+'),
                _ if self.allows(byte) => escaped.push(byte),
                _ => escaped.extend(format!("%{byte:02X}").bytes()),
            }
        }
        escaped
    }

    fn unescape(self, mut text: &[u8]) -> Result<Vec<u8>, &'static str> {
        crate::limits::spend(text.len() / 4);
        let mut plain = Vec::with_capacity(text.len());
        while let Some(&byte) = text.first() {
            let (piece, rest) = text.split_at(if byte == b'%' { text.len().min(3) } else { 1 });
            if byte == b'%' {
                let mut decoded = [0];
                // A host may escape only what is not ASCII, and the percent sign of a zone.
                let is_valid = hex::decode_to_slice(&piece[1..], &mut decoded).is_ok()
                    && (self != Self::Host || !decoded.is_ascii() || decoded == *b"%");
                if !is_valid {
                    return Err("invalid URL escape");
                }
                plain.extend(decoded);
            } else if self == Self::Host && byte.is_ascii() && !self.allows(byte) {
                return Err("invalid character in host name");
            } else {
                plain.push(byte);
            }
            text = rest;
        }
        Ok(plain)
    }
}

#[derive(Default)]
pub(crate) struct Url {
    pub(crate) scheme: Vec<u8>,
    pub(crate) opaque: Vec<u8>,
    /// Escaped, unlike the host, path and fragment.
    pub(crate) user: Option<Vec<u8>>,
    pub(crate) host: Vec<u8>,
    pub(crate) path: Vec<u8>,
    pub(crate) query: Vec<u8>,
    pub(crate) fragment: Vec<u8>,
}

fn cut<'a>(text: &'a [u8], separator: &str) -> (&'a [u8], &'a [u8]) {
    text.split_once_str(separator).unwrap_or((text, b""))
}

impl Url {
    pub(crate) fn parse(text: &[u8]) -> Result<Self, &'static str> {
        let (front, fragment) = cut(text, "#");
        let url = Self::parse_front(front)?;
        let fragment = Part::Fragment.unescape(fragment)?;
        Ok(Self { fragment, ..url })
    }

    fn parse_front(text: &[u8]) -> Result<Self, &'static str> {
        if text.iter().any(u8::is_ascii_control) {
            return Err("net/url: invalid control character in URL");
        }
        let (scheme, rest) = split_scheme(text)?;
        let (mut path, query) = cut(rest, "?");
        let mut url = Self {
            scheme: scheme.to_ascii_lowercase(),
            query: query.into(),
            ..Self::default()
        };
        if !path.starts_with(b"/") && !scheme.is_empty() {
            return Ok(Self {
                opaque: path.into(),
                ..url
            });
        }
        if cut(path, "/").0.contains(&b':') {
            return Err("first path segment in URL cannot contain colon");
        }
        if let Some(rest) = path
            .strip_prefix(b"//")
            .filter(|rest| !scheme.is_empty() || !rest.starts_with(b"/"))
        {
            let authority = cut(rest, "/").0;
            let (user, host) = authority
                .rsplit_once_str("@")
                .map_or((None, authority), |(user, host)| (Some(user), host));
            url.host = parse_host(host, &url.scheme)?;
            url.user = user.map(normalise_user).transpose()?;
            path = &rest[authority.len()..];
        }
        Ok(Self {
            path: Part::Path.unescape(path)?,
            ..url
        })
    }

    /// The host without its port or brackets.
    pub(crate) fn hostname(&self) -> &[u8] {
        let host = match self.host.rfind_byte(b':') {
            Some(colon) if check_port(&self.host[colon..]).is_ok() => &self.host[..colon],
            _ => &self.host,
        };
        host.strip_prefix(b"[")
            .and_then(|host| host.strip_suffix(b"]"))
            .unwrap_or(host)
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut text = self.scheme.clone();
        if !text.is_empty() {
            text.push(b':');
        }
        if self.opaque.is_empty() {
            self.write_authority_and_path(&mut text);
        }
        text.extend(&self.opaque);
        for (mark, part) in [
            (b'?', &self.query),
            (b'#', &Part::Fragment.escape(&self.fragment)),
        ] {
            if !part.is_empty() {
                text.push(mark);
                text.extend(part);
            }
        }
        text
    }

    fn write_authority_and_path(&self, text: &mut Vec<u8>) {
        let path = if self.path == b"*" {
            self.path.clone()
        } else {
            Part::Path.escape(&self.path)
        };
        if !self.host.is_empty()
            || self.user.is_some()
            || !(self.scheme.is_empty() || path.is_empty())
        {
            text.extend(b"//");
        }
        if let Some(user) = &self.user {
            text.extend(user.iter().chain(b"@"));
        }
        text.extend(Part::Host.escape(&self.host));
        if !self.host.is_empty() && path.first().is_some_and(|&first| first != b'/') {
            text.push(b'/');
        }
        if text.is_empty() && cut(&path, "/").0.contains(&b':') {
            text.extend(b"./");
        }
        text.extend(path);
    }
}

fn split_scheme(text: &[u8]) -> Result<(&[u8], &[u8]), &'static str> {
    let length = text
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
        .count();
    match text.split_at(length) {
        ([], [b':', ..]) => Err("missing protocol scheme"),
        (scheme @ [first, ..], [b':', rest @ ..]) if first.is_ascii_alphabetic() => {
            Ok((scheme, rest))
        }
        _ => Ok((b"", text)),
    }
}

fn normalise_user(user: &[u8]) -> Result<Vec<u8>, &'static str> {
    if !user
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(byte))
    {
        return Err("net/url: invalid userinfo");
    }
    let parts = user
        .splitn_str(2, ":")
        .map(|part| Ok(Part::User.escape(&Part::User.unescape(part)?)));
    Ok(parts.collect::<Result<Vec<_>, &'static str>>()?.join(&b':'))
}

fn parse_host(host: &[u8], scheme: &[u8]) -> Result<Vec<u8>, &'static str> {
    match host.rfind_byte(b'[') {
        Some(0) => {
            let (address, port) = host[1..]
                .rsplit_once_str("]")
                .ok_or("missing ']' in host")?;
            check_port(port)?;
            let address = Part::Host.unescape(address)?;
            match cut(&address, "%").0.to_str_lossy().parse() {
                Ok(IpAddr::V6(_)) => {}
                Ok(IpAddr::V4(_)) => return Err("invalid IP-literal"),
                Err(_) => return Err("invalid host: unable to parse IP"),
            }
        }
        Some(_) => return Err("invalid IP-literal"),
        None => {
            // Other schemes may list several hosts, each with its port.
            let colon = if matches!(scheme, b"http" | b"https") {
                host.find_byte(b':')
            } else {
                host.rfind_byte(b':')
            };
            check_port(&host[colon.unwrap_or(host.len())..])?;
        }
    }
    Part::Host.unescape(host)
}

fn check_port(port: &[u8]) -> Result<(), &'static str> {
    match port {
        [] => Ok(()),
        [b':', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => Ok(()),
        _ => Err("invalid port after host"),
    }
}
