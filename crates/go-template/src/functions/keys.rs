//! Private keys, in the PEM forms that Go writes: PKCS #1 for RSA, SEC 1 for ECDSA, else PKCS #8.

#![expect(
    clippy::redundant_closure_for_method_calls,
    reason = "the methods alone are not general over lifetimes"
)]

use aws_lc_rs::signature::Ed25519KeyPair;
use pem::{EncodeConfig, LineEnding, Pem};
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_ED25519, PKCS_RSA_SHA256, RsaKeySize};
use yasna::models::ObjectIdentifier;
use yasna::{ASN1Result, Tag};

use crate::limits::STEPS_PER_MILLISECOND;
use crate::{Error, Function, Param, Result, Value, limits, volatility};

const STEPS_TO_GENERATE_RSA_2048: usize = 45 * STEPS_PER_MILLISECOND;
const STEPS_TO_GENERATE_RSA_4096: usize = 700 * STEPS_PER_MILLISECOND;
const STEPS_TO_GENERATE_DSA: usize = 2_000 * STEPS_PER_MILLISECOND;
const STEPS_TO_HANDLE_KEY: usize = STEPS_PER_MILLISECOND;
/// The time to check an RSA key and sign with it grows with the cube of its length.
const CUBED_KEY_BYTES_PER_STEP: usize = 400_000;

pub(super) static FUNCTIONS: &[Function] =
    &[Function::new("genPrivateKey", &[Param::String], |a| {
        generate(a[0].as_bytes())
    })];

fn generate(kind: &[u8]) -> Result<Value> {
    let key = match kind {
        b"" | b"rsa" => Key::generate_rsa(RsaKeySize::_4096, STEPS_TO_GENERATE_RSA_4096),
        b"ecdsa" => Key::generate(STEPS_TO_HANDLE_KEY, || {
            KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)
        }),
        b"ed25519" => Key::generate(STEPS_TO_HANDLE_KEY, || KeyPair::generate_for(&PKCS_ED25519)),
        b"dsa" => return generate_dsa(),
        _ => return Ok([b"Unknown type ", kind].concat().into()),
    };
    Ok(to_pem(&key?.block))
}

fn generate_dsa() -> Result<Value> {
    limits::afford(STEPS_TO_GENERATE_DSA)?;
    let rng = &mut volatility::rng();
    let Ok(group) =
        dsa::Components::try_generate_from_rng_with_key_size(rng, dsa::KeySize::DSA_2048_256);
    let Ok(key) = dsa::SigningKey::try_generate_from_rng_with_components(rng, group.clone());
    let numbers = [
        group.p().as_ref(),
        group.q(),
        group.g(),
        key.verifying_key().y(),
        key.x(),
    ];
    let der = yasna::construct_der(|writer| {
        writer.write_sequence(|sequence| {
            sequence.next().write_u8(0);
            for number in numbers {
                sequence
                    .next()
                    .write_bigint_bytes(&number.to_be_bytes(), true);
            }
        });
    });
    Ok(to_pem(&Pem::new("DSA PRIVATE KEY", der)))
}

pub(super) fn to_pem(block: &Pem) -> Value {
    pem::encode_config(block, EncodeConfig::new().set_line_ending(LineEnding::LF)).into()
}

/// The first PEM block of `text`, provided that it is some private key.
pub(super) fn key_block(text: &[u8]) -> Result<Pem, String> {
    let block = pem::parse(text).map_err(|_| "no PEM data in input")?;
    let context = match block.tag().strip_suffix("PRIVATE KEY") {
        Some("") => "decoding PEM as PKCS#8".to_owned(),
        Some(kind @ ("RSA " | "EC " | "DSA ")) => format!("parsing {kind}private key from PEM"),
        Some(_) => return Err("invalid private key type".into()),
        None => return Err("no private key data in PEM block".into()),
    };
    // Every form is a sequence that starts with a version.
    let structure = yasna::parse_der(block.contents(), |reader| {
        reader.read_sequence(|fields| fields.next().read_u8().and_then(|_| skip_rest(fields)))
    });
    structure
        .map(|()| block.clone())
        .map_err(|_| format!("{context}: malformed key"))
}

fn skip_rest(fields: &mut yasna::BERReaderSeq<'_, '_>) -> ASN1Result<()> {
    while fields.read_optional(|field| field.read_der())?.is_some() {}
    Ok(())
}

/// A key that can sign certificates.
pub(super) struct Key {
    pub(super) pair: KeyPair,
    pub(super) block: Pem,
}

impl Key {
    pub(super) fn generate_for_certificate() -> Result<Self> {
        Self::generate_rsa(RsaKeySize::_2048, STEPS_TO_GENERATE_RSA_2048)
    }

    fn generate_rsa(size: RsaKeySize, steps: usize) -> Result<Self> {
        Self::generate(steps, || {
            if volatility::is_fixed() {
                KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)
            } else {
                KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, size)
            }
        })
    }

    fn generate(
        steps: usize,
        generate: impl FnOnce() -> Result<KeyPair, rcgen::Error>,
    ) -> Result<Self> {
        limits::afford(steps)?;
        volatility::note();
        let pair = generate()
            .map_err(|error| Error::new(format!("failed to generate private key: {error}")))?;
        Ok(Self::from_pkcs8(pair))
    }

    pub(super) fn parse(text: &[u8]) -> Result<Self, String> {
        let block = key_block(text)?;
        limits::spend(
            STEPS_TO_HANDLE_KEY
                + block.contents().len().saturating_pow(3) / CUBED_KEY_BYTES_PER_STEP,
        );
        let pair = KeyPair::try_from(block.contents())
            .map_err(|_| "only Ed25519, ECDSA (P-256, P-384, P-521) and RSA (2048 to 8192 bits) keys can sign")?;
        Ok(if block.tag() == "PRIVATE KEY" {
            Self::from_pkcs8(pair)
        } else {
            Self { pair, block }
        })
    }

    fn from_pkcs8(pair: KeyPair) -> Self {
        let block = traditional_form(&pair).ok().flatten();
        Self {
            block: block.unwrap_or_else(|| Pem::new("PRIVATE KEY", pair.serialize_der())),
            pair,
        }
    }
}

/// Takes an RSA or ECDSA key out of its PKCS #8 envelope, and puts an Ed25519 key in the first
/// version of it, since older OpenSSL reads no other.
fn traditional_form(pair: &KeyPair) -> ASN1Result<Option<Pem>> {
    let (curve, inner) = yasna::parse_der(pair.serialized_der(), |reader| {
        reader.read_sequence(|fields| {
            fields.next().read_u8()?;
            let curve = fields.next().read_sequence(|algorithm| {
                algorithm.next().read_oid()?;
                let curve = algorithm.read_optional(|parameter| parameter.read_oid())?;
                skip_rest(algorithm).map(|()| curve)
            })?;
            let inner = fields.next().read_bytes()?;
            skip_rest(fields).map(|()| (curve, inner))
        })
    })?;
    match curve {
        Some(curve) => Ok(Some(Pem::new(
            "EC PRIVATE KEY",
            with_curve(&inner, &curve, pair.public_key_raw())?,
        ))),
        None if pair.algorithm() == &PKCS_RSA_SHA256 => {
            Ok(Some(Pem::new("RSA PRIVATE KEY", inner)))
        }
        None => Ok(
            Ed25519KeyPair::from_pkcs8_maybe_unchecked(pair.serialized_der())
                .ok()
                .and_then(|key| key.to_pkcs8v1().ok())
                .map(|der| Pem::new("PRIVATE KEY", der.as_ref())),
        ),
    }
}

/// Outside the envelope, an ECDSA key must name its own curve.
fn with_curve(inner: &[u8], curve: &ObjectIdentifier, public: &[u8]) -> ASN1Result<Vec<u8>> {
    let secret = yasna::parse_der(inner, |reader| {
        reader.read_sequence(|fields| {
            fields.next().read_u8()?;
            let secret = fields.next().read_bytes()?;
            skip_rest(fields).map(|()| secret)
        })
    })?;
    Ok(yasna::construct_der(|writer| {
        writer.write_sequence(|fields| {
            fields.next().write_u8(1);
            fields.next().write_bytes(&secret);
            fields
                .next()
                .write_tagged(Tag::context(0), |writer| writer.write_oid(curve));
            fields.next().write_tagged(Tag::context(1), |writer| {
                writer.write_bitvec_bytes(public, 8 * public.len());
            });
        });
    }))
}
