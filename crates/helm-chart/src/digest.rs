use aws_lc_rs::digest::{Context, SHA256};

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
