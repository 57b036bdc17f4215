//! Writes a certificate field for field as Go does.
//!
//! `rcgen` rebuilds the issuer's name from a map, which loses a repeated attribute such as a second
//! `OU`, and the chain with it. Here the name is copied byte for byte.

use std::net::IpAddr;

use aws_lc_rs::digest::{SHA256, digest};
use rand::RngExt;
use rcgen::{KeyPair, PublicKeyData, SigningKey};
use x509_parser::prelude::{ParsedExtension, X509Certificate};
use yasna::models::{ObjectIdentifier, TaggedDerValue};
use yasna::tags::{TAG_GENERALIZEDTIME, TAG_PRINTABLESTRING, TAG_UTCTIME, TAG_UTF8STRING};
use yasna::{DERWriter, DERWriterSeq, Tag};

use crate::go::time::{NANOS_PER_SECOND, Time, Zone};
use crate::{Error, Result, volatility};

const COMMON_NAME: &[u64] = &[2, 5, 4, 3];
const SERVER_AUTH: &[u64] = &[1, 3, 6, 1, 5, 5, 7, 3, 1];
const CLIENT_AUTH: &[u64] = &[1, 3, 6, 1, 5, 5, 7, 3, 2];

/// The last number of each extension's identifier.
#[derive(Clone, Copy)]
enum Extension {
    SubjectKeyId = 14,
    KeyUsage = 15,
    AlternativeNames = 17,
    BasicConstraints = 19,
    AuthorityKeyId = 35,
    ExtendedKeyUsage = 37,
}

#[derive(Default)]
pub(super) struct Request {
    pub(super) common_name: String,
    pub(super) addresses: Vec<IpAddr>,
    pub(super) dns_names: Vec<String>,
    pub(super) days: i64,
    pub(super) is_authority: bool,
}

impl Request {
    /// The certificate for `key` in DER, signed by `issuer` or else by that key itself.
    pub(super) fn sign(
        &self,
        key: &KeyPair,
        issuer: Option<(&X509Certificate<'_>, &KeyPair)>,
    ) -> Result<Vec<u8>> {
        let failure = |problem: &str| Error::new(format!("error creating certificate: {problem}"));
        if self.dns_names.iter().any(|name| !name.is_ascii()) {
            return Err(failure("x509: a DNS name is not ASCII"));
        }
        if issuer.is_some_and(|(parent, signer)| {
            *parent.public_key().subject_public_key.data != *signer.public_key_raw()
        }) {
            return Err(failure(
                "x509: provided PrivateKey doesn't match parent's PublicKey",
            ));
        }
        let signer = issuer.map_or(key, |(_, signer)| signer);
        let algorithm =
            signature_algorithm(signer).ok_or_else(|| failure("x509: unsupported type of key"))?;
        let content = self.content(key, issuer.map(|(parent, _)| parent), &algorithm)?;
        let signature = signer
            .sign(&content)
            .map_err(|error| failure(&error.to_string()))?;
        Ok(sequence(|fields| {
            fields.next().write_der(&content);
            fields.next().write_der(&algorithm);
            fields
                .next()
                .write_bitvec_bytes(&signature, 8 * signature.len());
        }))
    }

    fn content(
        &self,
        key: &KeyPair,
        parent: Option<&X509Certificate<'_>>,
        algorithm: &[u8],
    ) -> Result<Vec<u8>> {
        let subject = self.subject();
        let issuer = parent.map_or(&subject[..], |parent| parent.subject().as_raw());
        let authority_key_id = parent.filter(|_| issuer != subject).and_then(key_id);
        let now = Time::now();
        let validity = [
            timestamp(&now)?,
            timestamp(&now.plus(self.days.wrapping_mul(86_400 * NANOS_PER_SECOND)))?,
        ];
        Ok(sequence(|fields| {
            fields
                .next()
                .write_tagged(Tag::context(0), |version| version.write_u8(2));
            fields
                .next()
                .write_bigint_bytes(&volatility::rng().random::<[u8; 16]>(), true);
            fields.next().write_der(algorithm);
            fields.next().write_der(issuer);
            fields.next().write_sequence(|times| {
                for time in &validity {
                    times.next().write_tagged_der(time);
                }
            });
            fields.next().write_der(&subject);
            fields.next().write_der(&key.subject_public_key_info());
            fields.next().write_tagged(Tag::context(3), |writer| {
                writer.write_sequence(|extensions| {
                    self.extensions(extensions, key, authority_key_id);
                });
            });
        }))
    }

    fn subject(&self) -> Vec<u8> {
        let is_printable = self
            .common_name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || " '()+,-./:=?".contains(c));
        let tag = if is_printable {
            TAG_PRINTABLESTRING
        } else {
            TAG_UTF8STRING
        };
        let attribute = sequence(|fields| {
            fields
                .next()
                .write_oid(&ObjectIdentifier::from_slice(COMMON_NAME));
            fields
                .next()
                .write_tagged_der(&TaggedDerValue::from_tag_and_bytes(
                    tag,
                    self.common_name.clone().into(),
                ));
        });
        sequence(|names| {
            if !self.common_name.is_empty() {
                names
                    .next()
                    .write_set(|set| set.next().write_der(&attribute));
            }
        })
    }

    fn extensions(
        &self,
        list: &mut DERWriterSeq<'_>,
        key: &KeyPair,
        authority_key_id: Option<&[u8]>,
    ) {
        let mut add = |extension: Extension, is_critical: bool, value: &dyn Fn(DERWriter<'_>)| {
            list.next().write_sequence(|fields| {
                fields.next().write_oid(&ObjectIdentifier::from_slice(&[
                    2,
                    5,
                    29,
                    extension as u64,
                ]));
                write_if_true(fields, is_critical);
                fields.next().write_bytes(&yasna::construct_der(value));
            });
        };
        // Digital signature and key encipherment; for an authority, certificate signing too.
        let (usage, bits) = if self.is_authority {
            (0b1010_0100, 6)
        } else {
            (0b1010_0000, 3)
        };
        add(Extension::KeyUsage, true, &|writer| {
            writer.write_bitvec_bytes(&[usage], bits);
        });
        add(Extension::ExtendedKeyUsage, false, &|writer| {
            writer.write_sequence(|usages| {
                for usage in [SERVER_AUTH, CLIENT_AUTH] {
                    usages
                        .next()
                        .write_oid(&ObjectIdentifier::from_slice(usage));
                }
            });
        });
        add(Extension::BasicConstraints, true, &|writer| {
            writer.write_sequence(|fields| write_if_true(fields, self.is_authority));
        });
        if self.is_authority {
            add(Extension::SubjectKeyId, false, &|writer| {
                writer.write_bytes(&digest(&SHA256, key.public_key_raw()).as_ref()[..20]);
            });
        }
        if let Some(id) = authority_key_id {
            add(Extension::AuthorityKeyId, false, &|writer| {
                writer.write_sequence(|fields| write_implicit(fields, 0, id));
            });
        }
        if !(self.dns_names.is_empty() && self.addresses.is_empty()) {
            add(
                Extension::AlternativeNames,
                self.common_name.is_empty(),
                &|writer| {
                    writer.write_sequence(|names| self.alternative_names(names));
                },
            );
        }
    }

    fn alternative_names(&self, names: &mut DERWriterSeq<'_>) {
        for name in &self.dns_names {
            write_implicit(names, 2, name.as_bytes());
        }
        for address in &self.addresses {
            match address.to_canonical() {
                IpAddr::V4(address) => write_implicit(names, 7, &address.octets()),
                IpAddr::V6(address) => write_implicit(names, 7, &address.octets()),
            }
        }
    }
}

fn sequence(write: impl FnOnce(&mut DERWriterSeq<'_>)) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_sequence(write))
}

/// DER leaves out a field that has its default value.
fn write_if_true(fields: &mut DERWriterSeq<'_>, truth: bool) {
    if truth {
        fields.next().write_bool(true);
    }
}

fn write_implicit(fields: &mut DERWriterSeq<'_>, tag: u64, bytes: &[u8]) {
    fields
        .next()
        .write_tagged_implicit(Tag::context(tag), |writer| writer.write_bytes(bytes));
}

/// Years from 1950 to 2049 are written with two digits.
fn timestamp(time: &Time) -> Result<TaggedDerValue> {
    let text = time.in_zone(Zone::Utc).format(b"20060102150405Z")?;
    let text = text.as_bytes();
    let (tag, text) = if (&b"1950"[..]..b"2050").contains(&text) {
        (TAG_UTCTIME, &text[2..])
    } else {
        (TAG_GENERALIZEDTIME, text)
    };
    Ok(TaggedDerValue::from_tag_and_bytes(tag, text.into()))
}

fn key_id<'a>(certificate: &'a X509Certificate<'_>) -> Option<&'a [u8]> {
    certificate
        .iter_extensions()
        .find_map(|extension| match extension.parsed_extension() {
            ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0),
            _ => None,
        })
}

fn signature_algorithm(signer: &KeyPair) -> Option<Vec<u8>> {
    let known: [(_, &[u64]); 5] = [
        (&rcgen::PKCS_RSA_SHA256, &[1, 2, 840, 113_549, 1, 1, 11]),
        (
            &rcgen::PKCS_ECDSA_P256_SHA256,
            &[1, 2, 840, 10_045, 4, 3, 2],
        ),
        (
            &rcgen::PKCS_ECDSA_P384_SHA384,
            &[1, 2, 840, 10_045, 4, 3, 3],
        ),
        (
            &rcgen::PKCS_ECDSA_P521_SHA512,
            &[1, 2, 840, 10_045, 4, 3, 4],
        ),
        (&rcgen::PKCS_ED25519, &[1, 3, 101, 112]),
    ];
    let (algorithm, identifier) = known
        .into_iter()
        .find(|(algorithm, _)| *algorithm == signer.algorithm())?;
    Some(sequence(|fields| {
        fields
            .next()
            .write_oid(&ObjectIdentifier::from_slice(identifier));
        if algorithm == &rcgen::PKCS_RSA_SHA256 {
            fields.next().write_null();
        }
    }))
}
