//! The kinds of string that only Chall-Manager's arguments have.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use anyhow::{Result, ensure};
use protocol::Model;

use crate::validated::{DnsLabel, validated_text};

/// Leaves room for the longest suffix within the 52 characters of a CronJob or a StatefulSet.
const MAX_NAME: usize = 30;

/// A valid `T`, or the empty string, which Chall-Manager's own deployment takes for "not set".
#[derive(Model)]
#[attribute(parse)]
pub(crate) struct OrEmpty<T: Rule>(String, PhantomData<T>);

pub(crate) trait Rule: FromStr<Err = anyhow::Error> + Send + Sync + 'static {}

impl<T: FromStr<Err = anyhow::Error> + Send + Sync + 'static> Rule for T {}

impl<T: Rule> OrEmpty<T> {
    pub(super) fn from_default(text: &str) -> Self {
        Self(text.to_owned(), PhantomData)
    }

    pub(super) fn get(&self) -> Option<&str> {
        Some(self.0.as_str()).filter(|text| !text.is_empty())
    }

    pub(super) fn parsed(&self) -> Option<T> {
        self.get()?.parse().ok()
    }

    pub(super) fn or<'a>(&'a self, default: &'a str) -> &'a str {
        self.get().unwrap_or(default)
    }
}

impl<T: Rule> Default for OrEmpty<T> {
    fn default() -> Self {
        Self::from_default("")
    }
}

impl<T: Rule> FromStr for OrEmpty<T> {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if !text.is_empty() {
            text.parse::<T>()?;
        }
        Ok(Self(text.to_owned(), PhantomData))
    }
}

impl<T: Rule> fmt::Display for OrEmpty<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Model)]
pub(crate) enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
    Dpanic,
    Panic,
    Fatal,
}

validated_text!(JanitorMode, one of ["cron", "ticker"]);
validated_text!(AccessMode, one of ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"]);

validated_text!(Name, |text| {
    text.parse::<DnsLabel>()?;
    ensure!(
        text.len() <= MAX_NAME,
        "The name is too long\nIt is part of every object's name, so it has at most {MAX_NAME} characters."
    );
    Ok(())
});

validated_text!(Registry, |text| {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ".-_:/[]".contains(letter);
    ensure!(
        text.chars().all(is_plain) && !text.contains("//") && !text.starts_with('/'),
        "Write a host and an optional path with no scheme, such as `registry.example.com/mirror`."
    );
    Ok(())
});

validated_text!(VariableName, |text| {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    ensure!(
        text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_plain),
        "Invalid variable name\nUse letters, digits, `_`, `-` and `.`, and do not start with a digit."
    );
    ensure!(
        !["PORT", "DIR"].contains(&text),
        "{text} cannot be changed\nThe Services, the network policies and the claim depend on it."
    );
    Ok(())
});

validated_text!(CollectorAddress, |text| {
    ensure!(
        port_of(authority(text)).is_some(),
        "Invalid collector address\nWrite `host:port`, or a `dns://`, `http://` or `https://` URL \
         with a port, such as `otel-collector.monitoring:4317`."
    );
    Ok(())
});

const SCHEMES: [&str; 3] = ["dns://", "http://", "https://"];

impl CollectorAddress {
    pub(super) fn url(&self) -> String {
        let has_scheme = SCHEMES.iter().any(|scheme| self.starts_with(scheme));
        if has_scheme {
            self.to_string()
        } else {
            format!("dns://{self}")
        }
    }

    pub(super) fn host_and_port(&self) -> &str {
        authority(self)
    }

    pub(super) fn port(&self) -> u16 {
        port_of(authority(self)).unwrap_or_default()
    }
}

fn authority(address: &str) -> &str {
    let bare = SCHEMES
        .iter()
        .find_map(|scheme| address.strip_prefix(scheme))
        .unwrap_or(address);
    bare.split('/')
        .find(|segment| !segment.is_empty())
        .unwrap_or_default()
}

fn port_of(authority: &str) -> Option<u16> {
    let (host, port) = authority.rsplit_once(':')?;
    port.parse()
        .ok()
        .filter(|port| *port > 0 && !host.is_empty() && !host.contains(char::is_whitespace))
}
