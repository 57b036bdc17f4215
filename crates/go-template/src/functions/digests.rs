//! Checksums.

use aws_lc_rs::digest::{self, Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512};

use crate::Param::String;
use crate::{Function, Value, limits};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("sha1sum", &[String], |a| {
        Ok(checksum(&SHA1_FOR_LEGACY_USE_ONLY, &a[0]))
    }),
    Function::new("sha256sum", &[String], |a| Ok(checksum(&SHA256, &a[0]))),
    Function::new("sha512sum", &[String], |a| Ok(checksum(&SHA512, &a[0]))),
    Function::new("adler32sum", &[String], |a| {
        Ok(adler2::adler32_slice(a[0].as_bytes()).to_string().into())
    }),
];

fn checksum(algorithm: &'static Algorithm, text: &Value) -> Value {
    limits::spend(8 + text.as_bytes().len() / 32);
    hex::encode(digest::digest(algorithm, text.as_bytes())).into()
}
