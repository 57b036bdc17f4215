//! The keystores that cert-manager writes beside a certificate.

use anyhow::{Result, bail};
use protocol::{Diagnostic, Model};
use serde::{Deserialize, Serialize};

use crate::validated::{DnsName, not_empty, validated_text};

#[derive(Model, Serialize, Deserialize)]
pub(crate) struct Keystores {
    /// A Java keystore, `keystore.jks`.
    pub jks: Option<Jks>,
    /// A PKCS #12 keystore, `keystore.p12`.
    pub pkcs12: Option<Pkcs12>,
}

#[derive(Model, Serialize, Deserialize)]
pub(crate) struct Jks {
    #[attribute(flatten)]
    #[serde(flatten)]
    pub store: Keystore,
    /// The key's alias. cert-manager assumes `certificate`.
    pub alias: Option<String>,
}

#[derive(Model, Serialize, Deserialize)]
pub(crate) struct Pkcs12 {
    #[attribute(flatten)]
    #[serde(flatten)]
    pub store: Keystore,
    /// The ciphers: `LegacyRC2`, `LegacyDES`, `Modern2023` or `Modern2026`. cert-manager assumes
    /// `LegacyRC2`.
    pub profile: Option<Profile>,
}

#[derive(Model, Serialize, Deserialize)]
#[attribute(validate = Self::check)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Keystore {
    /// Writes the keystore, and a truststore if there is a CA. A Certificate that has this keystore
    /// needs it.
    pub create: Option<bool>,
    /// The password, which the Certificate holds in clear. Prefer `password_secret_ref`.
    #[attribute(sensitive, validate = not_empty)]
    pub password: Option<String>,
    /// The Secret that holds the password.
    pub password_secret_ref: Option<SecretKey>,
}

#[derive(Model, Serialize, Deserialize)]
pub(crate) struct SecretKey {
    /// The Secret's name.
    pub name: Option<DnsName>,
    /// The key within the Secret.
    pub key: Option<String>,
}

validated_text!(Profile, one of ["LegacyRC2", "LegacyDES", "Modern2023", "Modern2026"]);

impl Keystore {
    fn check(&self) -> Result<()> {
        if self.password.is_some() && self.password_secret_ref.is_some() {
            bail!(
                Diagnostic::new("A keystore has one password")
                    .detail("Remove `password` or `password_secret_ref`.")
                    .at(Self::PASSWORD)
            );
        }
        Ok(())
    }
}
