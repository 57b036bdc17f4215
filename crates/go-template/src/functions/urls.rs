//! URLs, taken apart and put together.

use super::dicts::map;
use super::nil_dereference;
use crate::go::url::Url;
use crate::{Error, Function, Map, Param, Result, Value};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("urlParse", &[Param::String], parse),
    Function::new("urlJoin", &[Param::Map], join),
    // Helm's answer unless DNS is enabled: a lookup would let a chart send secrets away.
    Function::new("getHostByName", &[Param::String], |_| Ok("".into())),
];

fn parse(args: &[Value]) -> Result<Value> {
    let url = Url::parse(args[0].as_bytes())
        .map_err(|fault| Error::new(format!("unable to parse url: {fault}")))?;
    let parts = [
        ("hostname", url.hostname().to_vec()),
        ("scheme", url.scheme),
        ("userinfo", url.user.unwrap_or_default()),
        ("host", url.host),
        ("path", url.path),
        ("query", url.query),
        ("opaque", url.opaque),
        ("fragment", url.fragment),
    ];
    Ok(parts
        .into_iter()
        .map(|(key, part)| (key, part.into()))
        .collect::<Map>()
        .into())
}

fn join(args: &[Value]) -> Result<Value> {
    let parts = map(&args[0])?;
    let part = |key: &str| match parts.get(key) {
        None => Ok(Vec::new()),
        Some(Value::String(text)) => Ok(text.to_vec()),
        Some(Value::Nil) => Err(nil_dereference()),
        Some(other) => Err(Error::new(format!(
            "unable to parse {key} key, must be of type string, but {} found",
            other.kind()
        ))),
    };
    let url = Url {
        scheme: part("scheme")?,
        host: part("host")?,
        path: part("path")?,
        query: part("query")?,
        opaque: part("opaque")?,
        fragment: part("fragment")?,
        user: parse_user(&part("userinfo")?)?,
    };
    Ok(url.to_bytes().into())
}

fn parse_user(user: &[u8]) -> Result<Option<Vec<u8>>> {
    if user.is_empty() {
        return Ok(None);
    }
    let url = Url::parse(&[b"proto://", user, b"@host"].concat());
    url.map(|url| url.user)
        .map_err(|fault| Error::new(format!("unable to parse userinfo in dict: {fault}")))
}
