//! A file for each function that a configuration can call.

mod manifest_decode;

pub(crate) use manifest_decode::ManifestDecode;
