use std::io::{self, BufWriter, Write};

use aws_lc_rs::digest::{Context, SHA256};
use serde::Serialize;

/// A SHA-256 digest of several parts. Digests are kept in state, so what goes into one must never change.
pub(crate) struct Digest(Context);

impl Digest {
    pub(crate) fn new() -> Self {
        Self(Context::new(&SHA256))
    }

    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> String {
        let mut digest = Self::new();
        digest.0.update(bytes.as_ref());
        digest.finish()
    }

    /// The digest of a value's JSON, which is never held as a whole.
    pub(crate) fn of_json(value: &impl Serialize) -> String {
        let mut digest = Self::new();
        // Neither the writer nor a tree with text keys can fail.
        _ = serde_json::to_writer(BufWriter::new(&mut digest), value);
        digest.finish()
    }

    /// Adds a part with its length, so that no two lists of parts run together alike.
    pub(crate) fn add(&mut self, part: impl AsRef<[u8]>) {
        let part = part.as_ref();
        self.0.update(&(part.len() as u64).to_be_bytes());
        self.0.update(part);
    }

    pub(crate) fn finish(self) -> String {
        format!("sha256:{}", hex::encode(self.0.finish()))
    }
}

impl Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
