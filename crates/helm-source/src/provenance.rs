//! The `.prov` file of `helm package --sign`: the archive's digest, clear-signed with OpenPGP.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use pgp::composed::{CleartextSignedMessage, PublicOrSecret, SignedPublicKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::{ExpirationDuration, KeyDetails};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::blob::Digest;

pub(crate) const MAX_PROVENANCE_BYTES: u64 = 8 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Provenance {
    text: String,
    /// The name that the archive was offered under. It holds the version, so checking it keeps one
    /// signed version from standing in for another.
    file_name: Option<String>,
}

impl Provenance {
    pub(crate) fn new(bytes: &[u8], file_name: Option<String>) -> Self {
        Self {
            text: String::from_utf8_lossy(bytes).into_owned(),
            file_name,
        }
    }

    pub(crate) fn missing(chart: String) -> Error {
        let problem =
            "it has no provenance file. Ask its publisher to sign it, or turn `verify` off.";
        Error::Unverified {
            chart,
            problem: problem.to_owned(),
        }
    }

    pub(crate) fn verify(
        &self,
        chart: &str,
        archive: &Digest,
        keyring: &Path,
    ) -> Result<(), Error> {
        let keys = read_keyring(keyring)?;
        self.signed_text(&keys, keyring)
            .and_then(|text| self.check_digest(&text, archive))
            .map_err(|problem| Error::Unverified {
                chart: chart.to_owned(),
                problem,
            })
    }

    fn signed_text(&self, keys: &[SignedPublicKey], keyring: &Path) -> Result<String, String> {
        let (message, _) = CleartextSignedMessage::from_string(
            self.text.trim_start_matches('\u{feff}'),
        )
        .map_err(
            |_| "its provenance file is not a signed message. Ask its publisher to sign it again.",
        )?;
        let standings: Vec<_> = keys
            .iter()
            .filter_map(|key| signer_standing(&message, key))
            .collect();
        // A keyring may hold a key twice, once from before its revocation.
        if standings.contains(&Standing::Revoked) {
            return Err(
                "the key that signed it has been revoked. Use a version signed by a current key."
                    .to_owned(),
            );
        }
        if standings.contains(&Standing::Valid) {
            return Ok(message.signed_text());
        }
        if standings.contains(&Standing::Expired) {
            return Err(
                "the key that signed it has expired. Get the publisher's current key.".to_owned(),
            );
        }
        let issuers = message
            .signatures()
            .iter()
            .flat_map(Signature::issuer_key_id);
        let issuers: Vec<_> = issuers.map(hex::encode_upper).collect();
        Err(format!(
            "no key in {} made its signature, which names the key {}. Add the publisher's key to \
             `keyring`; if it is there, the provenance file has been altered.",
            keyring.display(),
            issuers.join(", ")
        ))
    }

    fn check_digest(&self, signed: &str, archive: &Digest) -> Result<(), String> {
        let sums = signed
            .split("\r\n...\r\n")
            .nth(1)
            .and_then(|sums| go_yaml::parse(sums).ok());
        let files = sums
            .as_ref()
            .and_then(|sums| sums.get("files")?.as_object());
        let vouched = files.into_iter().flatten().any(|(name, digest)| {
            self.file_name
                .as_ref()
                .is_none_or(|expected| expected == name)
                && digest.as_str().and_then(Digest::parse).as_ref() == Some(archive)
        });
        if vouched {
            return Ok(());
        }
        Err(format!(
            "its signature does not cover {} with the digest {archive}. The archive was changed or \
             renamed after it was signed; get it again from its publisher.",
            self.file_name.as_deref().unwrap_or("an archive")
        ))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Valid,
    Expired,
    Revoked,
}

/// The standing of `key` if it, or a signing subkey of it, signed the message.
fn signer_standing(message: &CleartextSignedMessage, key: &SignedPublicKey) -> Option<Standing> {
    let primary = &key.primary_key;
    let details = &key.details;
    let own = details
        .users
        .iter()
        .flat_map(|user| &user.signatures)
        .chain(&details.direct_signatures)
        .filter(|signature| {
            signature
                .issuer_key_id()
                .contains(&&primary.legacy_key_id())
                || signature
                    .issuer_fingerprint()
                    .contains(&&primary.fingerprint())
        });
    let primary_standing = standing(primary, own.chain(&details.revocation_signatures));
    if message.verify(primary).is_ok() {
        return Some(primary_standing);
    }
    let subkey = key.public_subkeys.iter().find(|subkey| {
        subkey
            .signatures
            .iter()
            .any(|binding| binding.key_flags().sign())
            && message.verify(&subkey.key).is_ok()
            && subkey.verify_bindings(primary).is_ok()
    })?;
    Some(primary_standing.max(standing(&subkey.key, subkey.signatures.iter())))
}

fn standing<'a>(
    key: &impl KeyDetails,
    signatures: impl Iterator<Item = &'a Signature> + Clone,
) -> Standing {
    let revokes = |signature: &Signature| {
        matches!(
            signature.typ(),
            Some(SignatureType::KeyRevocation | SignatureType::SubkeyRevocation)
        )
    };
    if signatures.clone().any(revokes) {
        return Standing::Revoked;
    }
    let lifetime = signatures
        .filter(|signature| signature.typ() != Some(SignatureType::CertRevocation))
        .max_by_key(|signature| signature.created().map(SystemTime::from))
        .and_then(Signature::key_expiration_time)
        .and_then(ExpirationDuration::as_secs)
        .map(|seconds| Duration::from_secs(seconds.into()));
    let age = SystemTime::from(key.created_at())
        .elapsed()
        .unwrap_or_default();
    if lifetime.is_some_and(|lifetime| age > lifetime) {
        Standing::Expired
    } else {
        Standing::Valid
    }
}

fn read_keyring(path: &Path) -> Result<Vec<SignedPublicKey>, Error> {
    let unusable = |cause: &dyn std::fmt::Display| {
        let remedy = "Set `keyring` to a file made by `gpg --export`; GnuPG's own pubring.kbx is in another format.";
        Error::file("keyring", path, format!("{cause}. {remedy}"))
    };
    let bytes = fs::read(path).map_err(|error| unusable(&error))?;
    let keys: Vec<_> = PublicOrSecret::from_reader_many(bytes.as_slice())
        .into_iter()
        .flat_map(|(keys, _)| keys.flatten())
        .map(|key| match key {
            PublicOrSecret::Public(key) => key,
            PublicOrSecret::Secret(key) => key.into(),
        })
        .collect();
    if keys.is_empty() {
        Err(unusable(&"it holds no OpenPGP key"))
    } else {
        Ok(keys)
    }
}
