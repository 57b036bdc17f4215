//! Password hashes, derived passwords and AES.

use aws_lc_rs::cipher::{
    AES_256, DecryptingKey, DecryptionContext, EncryptionContext, PaddedBlockEncryptingKey,
    UnboundCipherKey,
};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::hmac;
use data_encoding::BASE64;
use rand::RngExt;

use super::encodings::decode_base64;
use crate::Param::{String, Uint32};
use crate::{Error, Function, Result, Value, limits, volatility};

const BCRYPT_COST: u32 = 10;
const BCRYPT_BYTES: usize = 72;
const STEPS_TO_BCRYPT: usize = 48 * limits::STEPS_PER_MILLISECOND;
const STEPS_TO_DERIVE: usize = 150 * limits::STEPS_PER_MILLISECOND;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("bcrypt", &[String], |a| Ok(bcrypt(a[0].as_bytes())?.into())),
    Function::new("htpasswd", &[String, String], |a| {
        htpasswd(a[0].as_bytes(), a[1].as_bytes()).map(Value::from)
    }),
    Function::new(
        "derivePassword",
        &[Uint32, String, String, String, String],
        derive_password,
    ),
    Function::new("encryptAES", &[String, String], |a| {
        encrypt(a[0].as_bytes(), a[1].as_bytes())
            .map_err(|Unspecified| Error::new("AES encryption failed"))
    }),
    Function::new("decryptAES", &[String, String], |a| {
        decrypt(a[0].as_bytes(), decode_base64(a[1].as_bytes())?)
            .map_err(|Unspecified| Error::new("the text was not encrypted with this password"))
    }),
];

fn bcrypt(password: &[u8]) -> Result<Vec<u8>> {
    if password.len() > BCRYPT_BYTES {
        return Ok(
            "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into(),
        );
    }
    limits::afford(STEPS_TO_BCRYPT)?;
    let hash = bcrypt::hash_with_salt(password, BCRYPT_COST, volatility::rng().random());
    Ok(hash
        .map_err(|error| Error::new(error.to_string()))?
        .format_for_version(bcrypt::Version::TwoA)
        .into())
}

fn htpasswd(user: &[u8], password: &[u8]) -> Result<Vec<u8>> {
    Ok(if user.contains(&b':') {
        [b"invalid username: ", user].concat()
    } else {
        [user, b":", &bcrypt(password)?].concat()
    })
}

/// The Master Password algorithm.
fn derive_password(args: &[Value]) -> Result<Value> {
    let [kind, password, user, site] = [1, 2, 3, 4].map(|index| args[index].as_bytes());
    let Some(shapes) = password_shapes(kind) else {
        return Ok([b"cannot find password template ", kind].concat().into());
    };
    limits::afford(STEPS_TO_DERIVE)?;
    let word = |number: Value| {
        u32::try_from(number.int())
            .unwrap_or_default()
            .to_be_bytes()
    };
    let scoped = |name: &[u8]| {
        [
            b"com.lyndir.masterpassword",
            &word(Value::count(name.len()))[..],
            name,
        ]
        .concat()
    };
    let mut key = [0; 64];
    scrypt::Params::new(15, 8, 2)
        .ok()
        .and_then(|params| scrypt::scrypt(password, &scoped(user), &params, &mut key).ok())
        .ok_or_else(|| Error::new("failed to derive password"))?;
    let message = [scoped(site), word(args[0].clone()).into()].concat();
    let seed = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &message);
    let mut choices = seed.as_ref().iter().map(|&byte| usize::from(byte));
    let shape = shapes[choices.next().unwrap_or(0) % shapes.len()];
    let letters = shape
        .bytes()
        .map(alphabet)
        .zip(choices)
        .map(|(alphabet, choice)| alphabet[choice % alphabet.len()]);
    Ok(letters.collect::<Vec<_>>().into())
}

fn password_shapes(kind: &[u8]) -> Option<Vec<&'static str>> {
    let shapes = match kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno \
             CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno \
             CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno \
             CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    };
    Some(shapes.split(' ').collect())
}

fn alphabet(class: u8) -> &'static [u8] {
    match class {
        b'C' => b"BCDFGHJKLMNPQRSTVWXYZ",
        b'v' => b"aeiou",
        b'c' => b"bcdfghjklmnpqrstvwxyz",
        b'a' => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        b'n' => b"0123456789",
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}

/// The password itself, cut or filled with zeros to the length of a key.
fn aes_key(password: &[u8]) -> Result<UnboundCipherKey, Unspecified> {
    let mut key = password.to_vec();
    key.resize(32, 0);
    UnboundCipherKey::new(&AES_256, &key)
}

fn encrypt(password: &[u8], plain: &[u8]) -> Result<Value, Unspecified> {
    if plain.is_empty() {
        return Ok("".into());
    }
    let vector: [u8; 16] = volatility::rng().random();
    let mut blocks = plain.to_vec();
    PaddedBlockEncryptingKey::cbc_pkcs7(aes_key(password)?)?
        .less_safe_encrypt(&mut blocks, EncryptionContext::Iv128(vector.into()))?;
    Ok(BASE64.encode(&[&vector, &blocks[..]].concat()).into())
}

/// Like Sprig, this trusts the last byte to give the length of the padding.
fn decrypt(password: &[u8], mut message: Vec<u8>) -> Result<Value, Unspecified> {
    if message.is_empty() {
        return Ok("".into());
    }
    let (vector, blocks) = message.split_first_chunk_mut::<16>().ok_or(Unspecified)?;
    let padded = DecryptingKey::cbc(aes_key(password)?)?
        .decrypt(blocks, DecryptionContext::Iv128((*vector).into()))?;
    let length = padded
        .last()
        .and_then(|&padding| padded.len().checked_sub(padding.into()))
        .ok_or(Unspecified)?;
    Ok(padded[..length].into())
}
