use aws_lc_rs::digest::{SHA256, digest as sha256};
use serde_json::Value;

/// The first 128 bits of the SHA-256 of a value's JSON, in hexadecimal.
pub fn digest(value: &Value) -> String {
    let hash = sha256(&SHA256, &serde_json::to_vec(value).unwrap_or_default());
    hex::encode(&hash.as_ref()[..16])
}
