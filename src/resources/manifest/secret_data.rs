//! The arguments that give the data of the Secret in `object`.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use kube_ops::Object;
use protocol::{Diagnostic, Model, Partial};

type Data = BTreeMap<String, Option<String>>;

#[derive(Model)]
#[expect(clippy::struct_field_names, reason = "they name the attributes")]
pub(super) struct SecretData {
    /// The data of the Secret in `object`, as plain text. The plan hides it.
    #[attribute(sensitive)]
    secret_data: Option<Data>,
    /// More data for that Secret, in base64. For a key that both have, `secret_data` counts.
    #[attribute(sensitive, validate = check_base64)]
    secret_data_base64: Option<Data>,
    /// Like `secret_data`, in place of both, but never stored in state or in a plan. It is sent when
    /// `secret_data_wo_version` changes, and to repair drift.
    #[attribute(write_only)]
    secret_data_wo: Option<Data>,
    /// Change it to send `secret_data_wo` again. Required with `secret_data_wo`.
    pub(super) secret_data_wo_version: Option<u64>,
}

impl SecretData {
    pub(super) fn is_set(&self) -> bool {
        self.secret_data.is_some()
            || self.secret_data_base64.is_some()
            || self.secret_data_wo_version.is_some()
    }

    pub(super) fn add_to(&self, secret: Object) -> Result<Object> {
        if !self.is_set() {
            return Ok(secret);
        }
        let mut secret = secret.into_value();
        for (field, data) in [
            ("data", &self.secret_data_base64),
            ("stringData", &self.secret_data),
            ("stringData", &self.secret_data_wo),
        ] {
            let given = data
                .iter()
                .flatten()
                .filter_map(|(key, value)| Some((key.clone(), value.as_deref()?.into())));
            let given: serde_json::Map<_, _> = given.collect();
            if !given.is_empty() {
                secret[field] = given.into();
            }
        }
        Ok(Object::new(secret)?)
    }

    pub(super) fn validate(config: &Partial<Self>) -> Result<()> {
        let write_only = config.is_set(Self::SECRET_DATA_WO);
        let stored =
            [Self::SECRET_DATA, Self::SECRET_DATA_BASE64].map(|field| config.is_set(field));
        if write_only == Some(true) && stored.contains(&Some(true)) {
            bail!(
                Diagnostic::new("`secret_data_wo` gives all of a Secret's data")
                    .detail("Remove `secret_data` and `secret_data_base64`, and put their keys into `secret_data_wo`.")
                    .at(Self::SECRET_DATA_WO)
            );
        }
        if write_only
            .zip(config.is_set(Self::SECRET_DATA_WO_VERSION))
            .is_some_and(|(data, version)| data != version)
        {
            bail!(
                Diagnostic::new("`secret_data_wo` and `secret_data_wo_version` go together")
                    .detail("Set both or neither. Write-only data is sent again only when its version changes.")
                    .at(Self::SECRET_DATA_WO_VERSION)
            );
        }
        Ok(())
    }
}

fn check_base64(data: &Data) -> Result<()> {
    for (key, value) in data {
        let encoded = value
            .as_deref()
            .unwrap_or_default()
            .replace(['\r', '\n'], "");
        if BASE64_STANDARD.decode(encoded).is_err() {
            bail!(
                "The value of `{key}` is not base64\nEncode it with `base64encode`, or give it in `secret_data`."
            );
        }
    }
    Ok(())
}
