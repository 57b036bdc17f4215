//! The one Secret of an installation.

use aws_lc_rs::hmac;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{EnvVar, EnvVarSource, Secret, SecretKeySelector};

use super::Installation;
use crate::resources::chall_manager::arguments::ChallManager;

pub(crate) const ETCD_PASSWORD_KEY: &str = "etcd.password";
pub(super) const ETCD_USERNAME_KEY: &str = "etcd.username";
pub(crate) const KUBECONFIG_KEY: &str = "kubeconfig";
pub(crate) const OCI_USERNAME_KEY: &str = "oci.username";
pub(crate) const OCI_PASSWORD_KEY: &str = "oci.password";

pub(crate) fn variable_key(name: &str) -> String {
    format!("env.{name}")
}

impl Installation<'_> {
    /// The Secret can change, since a kubelet would keep an immutable one's old content for the
    /// pods that replace those that use it.
    pub(super) fn secret(&self) -> Secret {
        let data = self
            .credentials()
            .map(|(key, value)| (key, ByteString(value.into())));
        Secret {
            metadata: self.arguments.metadata(self.arguments.secret_name()),
            data: Some(data.collect()),
            ..Secret::default()
        }
    }

    /// Changes with any credential, to roll the service's pods. It is keyed with the generated
    /// password, so that a reader of pods cannot test guesses against it.
    pub(super) fn credentials_digest(&self) -> String {
        // Objects are also built before there is a password, for marks that anyone may read.
        if self.etcd_password.is_empty() {
            return String::new();
        }
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.etcd_password.as_bytes());
        let mut digest = hmac::Context::with_key(&key);
        for (key, value) in self.credentials() {
            digest.update(format!("{key} {} {value}", value.len()).as_bytes());
        }
        hex::encode(digest.sign())
    }

    fn credentials(&self) -> impl Iterator<Item = (String, &str)> {
        let arguments = self.arguments;
        let built_in = [
            (ETCD_PASSWORD_KEY, Some(self.etcd_password)),
            (ETCD_USERNAME_KEY, arguments.etcd_members().map(|_| "root")),
            (
                KUBECONFIG_KEY,
                arguments
                    .has_remote_target()
                    .then_some(arguments.kubeconfig.as_str()),
            ),
            (OCI_USERNAME_KEY, arguments.oci_username.as_deref()),
            (OCI_PASSWORD_KEY, arguments.oci_password.as_deref()),
        ];
        let variables = arguments
            .secret_envs
            .iter()
            .map(|(name, value)| (variable_key(name), value.as_str()));
        built_in
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)))
            .chain(variables)
    }
}

impl ChallManager {
    pub(crate) fn secret_name(&self) -> String {
        self.named("creds")
    }

    pub(super) fn secret_variable(&self, name: &str, key: &str) -> EnvVar {
        let selector = SecretKeySelector {
            name: self.secret_name(),
            key: key.into(),
            optional: None,
        };
        let source = EnvVarSource {
            secret_key_ref: Some(selector),
            ..EnvVarSource::default()
        };
        EnvVar {
            name: name.into(),
            value: None,
            value_from: Some(source),
        }
    }
}
