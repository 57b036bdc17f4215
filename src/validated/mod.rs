//! Strings that are checked at plan time, and otherwise kept as they were written.

mod aws;
mod names;
mod network;
mod quantity;
mod time;

pub(crate) use aws::{AccountId, Arn};
pub(crate) use names::{
    Annotations, DnsLabel, DnsName, FieldManager, LabelKey, LabelValue, Labels,
};
pub(crate) use network::{Cidr, IpAddress};
pub(crate) use quantity::{Quantities, Quantity, check_limits};
pub(crate) use time::{Cron, GoDuration};

/// Declares a string attribute that a function `fn(&str) -> anyhow::Result<()>`, or a list of
/// allowed values, checks. What comes from state or from the cluster is taken unchecked.
macro_rules! validated_text {
    ($(#[$doc:meta])* $name:ident, one of [$($choice:literal),+ $(,)?]) => {
        $crate::validated::validated_text!($(#[$doc])* $name, |text| {
            $crate::validated::one_of(text, $name::CHOICES)
        });

        impl $name {
            pub(crate) const CHOICES: &[&str] = &[$($choice),+];
        }
    };
    ($(#[$doc:meta])* $name:ident, $check:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(protocol::Model, serde::Serialize, serde::Deserialize)]
        #[attribute(validate = Self::check)]
        pub(crate) struct $name(String);

        impl $name {
            fn check(&self) -> anyhow::Result<()> {
                let check: fn(&str) -> anyhow::Result<()> = $check;
                check(&self.0)
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl std::str::FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> anyhow::Result<Self> {
                let value = Self(text.to_owned());
                value.check().map(|()| value)
            }
        }
    };
}

pub(crate) use validated_text;

pub(crate) fn one_of(text: &str, choices: &[&str]) -> anyhow::Result<()> {
    anyhow::ensure!(
        choices.contains(&text),
        "Invalid value {text:?}\nIt must be one of `{}`.",
        choices.join("`, `")
    );
    Ok(())
}

/// The rule of a string attribute for which an empty value has no meaning.
pub(crate) fn not_empty(text: &str) -> anyhow::Result<()> {
    anyhow::ensure!(!text.is_empty(), "It must not be empty.");
    Ok(())
}

#[cfg(test)]
pub(crate) mod tests;
